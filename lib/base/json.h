#ifndef GPX_BASE_JSON_H
#define GPX_BASE_JSON_H

#include <stdio.h>

/* Writes any text as a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void gpx_json_write_string(FILE *file, const char *text);

#endif
