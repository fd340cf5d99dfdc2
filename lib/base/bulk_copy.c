#include "base/bulk_copy.h"

#include <stdint.h>
#include <string.h>

enum { LINE = 64, PAGE = 4096 };

/* The hardware prefetches within a page only. */
void gpx_prefetching_copy(void *to, const void *from, size_t size) {
    enum { READ_AHEAD = PAGE, WRITE_AHEAD = 16 * LINE };
    char *target = to;
    const char *source = from;
    size_t done = 0;
    for (; size - done > READ_AHEAD; done += LINE) {
        __builtin_prefetch(source + done + READ_AHEAD, 0, 2);
        __builtin_prefetch(target + done + WRITE_AHEAD, 1, 3);
        memcpy(target + done, source + done, LINE);
    }
    memcpy(target + done, source + done, size - done);
}

#if defined(__x86_64__)
#include <immintrin.h>

/* Reading several pages in turn keeps more lines on their way. */
enum { PAGES_AT_ONCE = 4, BLOCK = PAGE * PAGES_AT_ONCE, SHORTEST_WORTHWHILE = 8 * LINE };

typedef void line_copier(char *to, const char *from);

__attribute__((always_inline)) static inline void copy_lines(char *to, const char *from, size_t size,
                                                             line_copier *copy_line) {
    size_t done = 0;
    for (; size - done >= BLOCK; done += BLOCK)
        for (size_t line = done; line < done + PAGE; line += LINE)
            for (size_t at = line; at < line + BLOCK; at += PAGE)
                copy_line(to + at, from + at);
    for (; done < size; done += LINE)
        copy_line(to + done, from + done);
}

static inline void copy_line_sse2(char *to, const char *from) {
    for (size_t at = 0; at < LINE; at += sizeof(__m128i))
        _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
}

__attribute__((target("avx512f"))) static inline void copy_line_avx512(char *to, const char *from) {
    _mm512_stream_si512((void *)to, _mm512_loadu_si512(from));
}

__attribute__((target("avx512f"))) static void copy_lines_avx512(char *to, const char *from, size_t size) {
    copy_lines(to, from, size, copy_line_avx512);
}

void gpx_streaming_copy(void *to, const void *from, size_t size) {
    if (size < SHORTEST_WORTHWHILE) {
        memcpy(to, from, size);
        return;
    }
    size_t head = -(uintptr_t)to % LINE;
    size_t body = (size - head) / LINE * LINE;
    char *aligned_to = (char *)to + head;
    const char *aligned_from = (const char *)from + head;
    memcpy(to, from, head);
    if (__builtin_cpu_supports("avx512f"))
        copy_lines_avx512(aligned_to, aligned_from, body);
    else
        copy_lines(aligned_to, aligned_from, body, copy_line_sse2);
    memcpy(aligned_to + body, aligned_from + body, size - head - body);
}

void gpx_streaming_fence(void) {
    _mm_sfence();
}

#else

/* AArch64 cores notice a run of whole-line stores and stop caching it by themselves. */
void gpx_streaming_copy(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

void gpx_streaming_fence(void) {}

#endif
