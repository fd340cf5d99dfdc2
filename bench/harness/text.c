#include "harness/text.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

phrase bytes_text(size_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB"};
    double amount = (double)bytes;
    int unit = 0;
    for (; unit < 3 && amount >= 1024; unit++)
        amount /= 1024;
    phrase result;
    snprintf(result.text, sizeof result.text, "%.4g %s", amount, units[unit]);
    return result;
}

phrase seconds_text(double seconds) {
    static const char *const units[] = {"s", "ms", "us", "ns"};
    int unit = 0;
    for (; unit < 3 && seconds < 1; unit++)
        seconds *= 1000;
    phrase result;
    snprintf(result.text, sizeof result.text, "%.*f %s", seconds < 10 ? 2 : 1, seconds, units[unit]);
    return result;
}

int parse_count(const struct argp_state *parser, const char *option, const char *text, int most) {
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > most)
        argp_error(parser, "%s takes a number from 1 to %d, not '%s'", option, most, text);
    return (int)count;
}

size_t parse_size(const struct argp_state *parser, const char *option, const char *text) {
    static const char prefixes[] = "KMG";
    char *end;
    double bytes = strtod(text, &end);
    const char *prefix = *end ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    if (prefix) {
        bytes *= (double)(KIB << 10 * (prefix - prefixes));
        end++;
    }
    bool known_unit = !*end || strcasecmp(end, "B") == 0 || (prefix && strcasecmp(end, "iB") == 0);
    if (!known_unit || !(bytes >= (double)(4 * KIB) && bytes <= (double)(1024 * GIB)))
        argp_error(parser, "%s takes sizes from 4K to 1024G, such as 256M, not '%s'", option, text);
    return (size_t)bytes / sizeof(float) * sizeof(float);
}
