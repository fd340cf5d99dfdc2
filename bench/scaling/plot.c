/* Speed-up over the number of devices, as SVG. */
#include "harness/text.h"
#include "scaling/results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

/* In pixels. The legend is under the axes, a line for each job. */
enum { WIDTH = 720, LEFT = 64, RIGHT = WIDTH - 32, TOP = 76, BOTTOM = 396, LEGEND = BOTTOM + 68, LINE = 20 };
enum { MOST_TICKS = 16 };

/* Told apart by the colour-blind too. */
static const char *const colours[2 * MAX_SIZES] = {"#d55e00", "#0072b2", "#e69f00", "#009e73",
                                                   "#cc79a7", "#56b4e9", "#000000", "#882255"};
static const char ideal_style[] = "stroke='#888' stroke-width='1.5' stroke-dasharray='6 5'";

typedef struct canvas {
    FILE *svg;
    int devices, highest_speedup;
} canvas;

/* XML has no way to write most control characters, nor bytes that are not UTF-8. Needs a UTF-8 LC_CTYPE. */
static void write_xml_text(FILE *svg, const char *text) {
    while (*text) {
        wchar_t character;
        int length = mbtowc(&character, text, strlen(text));
        if (length <= 0 || !iswprint((wint_t)character))
            fputs("&#xfffd;", svg);
        else if (length > 1 || strchr("<>&", *text))
            fprintf(svg, "&#%d;", (int)character);
        else
            fputc(*text, svg);
        text += length > 0 ? length : 1;
    }
}

static double x_of(const canvas *plot, double devices) {
    return LEFT + (RIGHT - LEFT) * (devices - 0.5) / plot->devices;
}

static double y_of(const canvas *plot, double speedup) {
    return BOTTOM - (BOTTOM - TOP) * speedup / plot->highest_speedup;
}

static void draw_line(const canvas *plot, double x1, double y1, double x2, double y2, const char *style) {
    fprintf(plot->svg, "<line x1='%.1f' y1='%.1f' x2='%.1f' y2='%.1f' %s/>\n", x1, y1, x2, y2, style);
}

static void draw_titles(const canvas *plot, const results *all) {
    fprintf(plot->svg, "<text x='%d' y='30' font-size='17' font-weight='bold'>libgpx on %s%s</text>\n", LEFT,
            all->machine->kind, all->machine->platform == ON_SIMULATOR ? " (simulated times)" : "");
    fprintf(plot->svg, "<text x='%d' y='52' font-size='12' fill='#555'>", LEFT);
    write_xml_text(plot->svg, all->machine->details);
    fputs("</text>\n", plot->svg);
}

static void draw_axes(const canvas *plot, const machine *devices) {
    FILE *svg = plot->svg;
    for (int speedup = 0; speedup <= plot->highest_speedup; speedup += 1 + (plot->highest_speedup - 1) / MOST_TICKS) {
        double y = y_of(plot, speedup);
        draw_line(plot, LEFT, y, RIGHT, y, speedup == 0 ? "stroke='#444'" : "stroke='#e4e4e4'");
        fprintf(svg, "<text x='%d' y='%.1f' text-anchor='end'>%d</text>\n", LEFT - 8, y + 4, speedup);
    }
    for (int count = 1; count <= plot->devices; count += 1 + (plot->devices - 1) / MOST_TICKS)
        fprintf(svg, "<text x='%.1f' y='%d' text-anchor='middle'>%d</text>\n", x_of(plot, count), BOTTOM + 18, count);
    fprintf(svg, "<text x='%d' y='%d' text-anchor='middle'>%s in use</text>\n", (LEFT + RIGHT) / 2, BOTTOM + 40,
            devices->partitioned ? "partitions" : "devices");
    fprintf(svg, "<text transform='translate(24 %d) rotate(-90)' text-anchor='middle'>speed-up over one</text>\n",
            (TOP + BOTTOM) / 2);
}

/* Draws a sample of the line, and opens the text beside it. */
static void start_legend_entry(const canvas *plot, int row, const char *style) {
    int y = LEGEND + row * LINE;
    draw_line(plot, LEFT, y - 4, LEFT + 28, y - 4, style);
    fprintf(plot->svg, "<text x='%d' y='%d'>", LEFT + 36, y);
}

static void draw_series(const canvas *plot, const results *all, int index) {
    const series *job = &all->jobs[index];
    char style[64];
    snprintf(style, sizeof style, "stroke='%s' stroke-width='2'", colours[index]);
    for (int i = 0; i < plot->devices; i++) {
        spread speedup = job->points[i].speedup;
        double x = x_of(plot, i + 1), y = y_of(plot, speedup.median);
        if (i > 0)
            draw_line(plot, x_of(plot, i), y_of(plot, job->points[i - 1].speedup.median), x, y, style);
        draw_line(plot, x, y_of(plot, speedup.least), x, y_of(plot, speedup.most), style);
        fprintf(plot->svg, "<circle cx='%.1f' cy='%.1f' r='4' fill='%s'/>\n", x, y, colours[index]);
    }
    const point *last = &job->points[plot->devices - 1];
    start_legend_entry(plot, 1 + index, style);
    write_xml_text(plot->svg, job->name);
    fprintf(plot->svg, ", %s %s: %.2f on %d, bound by %s</text>\n", bytes_text(job->bytes).text, memory_kind(all),
            last->speedup.median, last->devices, last->bound);
}

void write_plot(FILE *svg, const results *all) {
    double highest = all->machine->count;
    for (int job = 0; job < all->job_count; job++)
        for (int i = 0; i < all->machine->count; i++)
            highest = fmax(highest, all->jobs[job].points[i].speedup.most);
    canvas plot = {svg, all->machine->count, (int)ceil(highest)};

    int height = LEGEND + (all->job_count + 1) * LINE;
    fprintf(svg,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' viewBox='0 0 %d %d' "
            "font-family='sans-serif' font-size='13' fill='#222'>\n<rect width='100%%' height='100%%' fill='white'/>\n",
            WIDTH, height, WIDTH, height);
    draw_titles(&plot, all);
    draw_axes(&plot, all->machine);
    draw_line(&plot, x_of(&plot, 0.5), y_of(&plot, 0.5), x_of(&plot, plot.devices), y_of(&plot, plot.devices),
              ideal_style);
    start_legend_entry(&plot, 0, ideal_style);
    fprintf(svg, "ideal for equal devices (dots: medians of %d rounds; bars: their range)</text>\n",
            all->options->rounds);
    for (int job = 0; job < all->job_count; job++)
        draw_series(&plot, all, job);
    fputs("</svg>\n", svg);
}
