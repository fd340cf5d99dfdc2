/* Chooses among the variants of staging by timing them, since which is fastest depends on the host, and on what its
 * other tenants are doing this minute.
 *
 * Large transfers are timed in windows of equal bytes. In a trial each variant has one window. The winner then has the
 * next ones, and more of them each time that it wins again. A lasting change in its speed brings the next trial
 * forward. Times compare only within one kind of traffic, so each kind has a contest of its own. */
#ifndef GPX_DEVICE_TUNER_H
#define GPX_DEVICE_TUNER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum gpx_direction { GPX_UPLOAD, GPX_DOWNLOAD } gpx_direction;

/* The first two variants are the same for every kind of traffic. */
enum { GPX_CACHED_UPLOADS, GPX_STREAMED_UPLOADS, GPX_VARIANTS = 3, GPX_NO_VARIANT = -1 };

typedef struct gpx_contest {
    uint64_t bytes, nanoseconds;  /* of this window so far */
    uint64_t costs[GPX_VARIANTS]; /* nanoseconds for a window, or 0 if unknown */
    int best;
    int trial_left;           /* windows, this one included */
    uint32_t rest, rest_left; /* windows between trials; `rest` is 0 until the contest begins */
    int surprises;            /* windows in a row that were much slower than expected, or if negative much faster */
} gpx_contest;

typedef struct gpx_tuner {
    pthread_mutex_t lock; /* guards the rest */
    int forced;           /* by a benchmark or a test; else GPX_NO_VARIANT */
    uint32_t transfers[2];
    bool faults_pages;          /* the latest download went into pages that were never touched */
    uint64_t latest;            /* when bytes were last counted, or 0 after a change of traffic */
    gpx_contest contests[2][3]; /* without uploads and with; by no downloads, plain ones, and those that fault */
} gpx_tuner;

#define GPX_TUNER_INITIALIZER \
    { PTHREAD_MUTEX_INITIALIZER, GPX_NO_VARIANT }

typedef struct gpx_choice {
    int variant;
    bool faults_pages;
} gpx_choice;

/* These bracket a large transfer. */
void gpx_tuner_enter(gpx_tuner *tuner, gpx_direction direction);
void gpx_tuner_leave(gpx_tuner *tuner, gpx_direction direction);

/* The variant for its next piece. `guess` is the one to begin a contest with. */
gpx_choice gpx_tuner_choose(gpx_tuner *tuner, gpx_direction direction, bool faults_pages, int guess);

/* Counts a piece that has moved on at that time. */
void gpx_tuner_count(gpx_tuner *tuner, uint64_t bytes, uint64_t now);

#endif
