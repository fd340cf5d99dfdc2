/* Tokens and numbers. */
#include "parser.h"
#include "real.h"

#include <errno.h>
#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void ptx_fail_at(parser *p, uint32_t line, const char *format, ...) {
    char cause[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    snprintf(p->log, p->log_size, "PTX line %u: %s", line, cause);
    longjmp(p->failure, 1);
}

void ptx_expected(parser *p, const char *what) {
    if (p->token.kind == TOKEN_END)
        ptx_fail(p, "expected %s, but the text ends", what);
    ptx_fail(p, "expected %s, not '%s%.*s'", what, p->token.kind == TOKEN_DIRECTIVE ? "." : "", SPELLING(p->token));
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_name_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_digit(c) || c == '_' || c == '$';
}

static const char *end_of_name(const char *c) {
    while (is_name_character(*c))
        c++;
    return c;
}

static const char *end_of_number(const char *start) {
    const char *c = end_of_name(start);
    if (*c == '.')
        c = end_of_name(c + 1);
    bool is_hexadecimal = start[0] == '0' && start[1] && strchr("xXfFdD", start[1]);
    if (!is_hexadecimal && (c[-1] == 'e' || c[-1] == 'E') && (*c == '+' || *c == '-'))
        c = end_of_name(c + 1);
    return c;
}

static const char *end_of_string(parser *p, const char *start) {
    const char *c = start + 1 + strcspn(start + 1, "\"\n");
    if (*c != '"')
        ptx_fail_at(p, p->line, "a string is not closed");
    return c + 1;
}

static void skip_space(parser *p) {
    for (;;) {
        const char *c = p->cursor;
        if (*c == ' ' || (*c >= '\t' && *c <= '\r')) {
            p->line += *p->cursor++ == '\n';
        } else if (c[0] == '/' && c[1] == '/') {
            p->cursor += strcspn(c, "\n");
        } else if (c[0] == '/' && c[1] == '*') {
            uint32_t first_line = p->line;
            for (c += 2; *c && (c[0] != '*' || c[1] != '/'); c++)
                p->line += *c == '\n';
            if (!*c)
                ptx_fail_at(p, first_line, "a comment is not closed");
            p->cursor = c + 2;
        } else {
            return;
        }
    }
}

token ptx_advance(parser *p) {
    token taken = p->token;
    skip_space(p);
    const char *start = p->cursor, *end = start + 1;
    token_kind kind = TOKEN_MARK;
    if (!*start) {
        kind = TOKEN_END;
        end = start;
    } else if (is_digit(*start)) {
        kind = TOKEN_NUMBER;
        end = end_of_number(start);
    } else if (*start == '%' || is_name_character(*start)) {
        kind = TOKEN_NAME;
        end = end_of_name(start + 1);
    } else if (*start == '.') {
        kind = TOKEN_DIRECTIVE;
        end = end_of_name(++start);
        while (end[0] == ':' && end[1] == ':')
            end = end_of_name(end + 2);
    } else if (*start == '"') {
        kind = TOKEN_STRING;
        end = end_of_string(p, start);
    } else if (*start < ' ' || *start > '~') {
        ptx_fail_at(p, p->line, "byte 0x%02x is not PTX text", (unsigned char)*start);
    }
    p->token = (token){kind, start, (size_t)(end - start), p->line};
    p->cursor = end;
    return taken;
}

void ptx_skip_line(parser *p) {
    p->cursor += strcspn(p->cursor, "\n");
    ptx_advance(p);
}

bool ptx_at(const parser *p, char mark) {
    return p->token.kind == TOKEN_MARK && *p->token.text == mark;
}

bool ptx_accept(parser *p, char mark) {
    if (!ptx_at(p, mark))
        return false;
    ptx_advance(p);
    return true;
}

void ptx_expect(parser *p, char mark) {
    if (!ptx_accept(p, mark))
        ptx_expected(p, (char[]){'\'', mark, '\'', '\0'});
}

token ptx_expect_name(parser *p) {
    if (p->token.kind != TOKEN_NAME)
        ptx_expected(p, "a name");
    return ptx_advance(p);
}

int ptx_word_index(token word, const char *words) {
    for (int index = 0; *words; index++) {
        size_t length = strcspn(words, " ");
        if (length == word.length && memcmp(words, word.text, length) == 0)
            return index;
        words += length + (words[length] == ' ');
    }
    return -1;
}

bool ptx_accept_directive(parser *p, const char *words) {
    if (p->token.kind != TOKEN_DIRECTIVE || ptx_word_index(p->token, words) < 0)
        return false;
    ptx_advance(p);
    return true;
}

/* The program that is being simulated may have set a locale with a decimal comma. */
static double decimal_value(parser *p, const char *text, char **end) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        ptx_fail(p, "out of memory");
    double value = strtod_l(text, end, plain);
    freelocale(plain);
    return value;
}

static uint64_t read_literal(parser *p, value_type *type) {
    token literal = p->token;
    const char *text = literal.text;
    int prefix = text[0] == '0' && literal.length > 2 ? text[1] | ' ' : 0;
    char *end = NULL;
    uint64_t bits = 0;
    errno = 0;
    if ((prefix == 'f' && literal.length == 10) || (prefix == 'd' && literal.length == 18)) {
        *type = prefix == 'f' ? FLOAT_32 : FLOAT_64;
        bits = strtoull(text + 2, &end, 16);
    } else if (prefix != 'x' && (memchr(text, '.', literal.length) || memchr(text, 'e', literal.length))) {
        *type = FLOAT_64;
        bits = bits_of_double(decimal_value(p, text, &end));
    } else {
        *type = (value_type){KIND_UNSIGNED, 64};
        bits = prefix == 'b' ? strtoull(text + 2, &end, 2) : strtoull(text, &end, 0);
        end += *end == 'U';
    }
    if (end != text + literal.length || (errno && !is_float(*type)))
        ptx_fail(p, "'%.*s' is not a valid number", SPELLING(literal));
    ptx_advance(p);
    return bits;
}

uint64_t ptx_number(parser *p, value_type type) {
    bool negative = ptx_accept(p, '-');
    if (p->token.kind != TOKEN_NUMBER)
        ptx_expected(p, "a number");
    value_type written;
    uint64_t bits = read_literal(p, &written);
    if (!is_float(written))
        return negative ? -bits : bits;
    if (negative)
        bits ^= sign_bit(written);
    if (!is_float(type) || type.bits == written.bits)
        return bits;
    return real_bits(type, real_value(written, bits), ROUND_NEAREST);
}

size_t ptx_count(parser *p, size_t limit) {
    uint32_t line = p->token.line;
    uint64_t count = ptx_number(p, (value_type){KIND_UNSIGNED, 64});
    if (count > limit)
        ptx_fail_at(p, line, "%lld is not between 0 and %zu", (long long)count, limit);
    return count;
}
