/* Sizes and times as people write them. */
#ifndef BENCH_TEXT_H
#define BENCH_TEXT_H

#include <argp.h>
#include <stddef.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* Returned by value, so that `bytes_text(n).text` can be an argument of printf. */
typedef struct phrase {
    char text[32];
} phrase;

phrase bytes_text(size_t bytes);
phrase seconds_text(double seconds);

/* The value of an option. Anything else ends the program with a usage message. */
int parse_count(const struct argp_state *parser, const char *option, const char *text, int most);
/* A whole number of floats, in bytes, with K, M or G for powers of 1024. */
size_t parse_size(const struct argp_state *parser, const char *option, const char *text);

#endif
