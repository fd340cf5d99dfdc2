/* A 5x5 filter from RGB8 to float, over padded rows that run top-down or bottom-up, with each of the edge modes.
 * An item is a row: the stride says where the next one is, and the halo brings the two above and below a chunk. */
#include "common.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RADIUS = 2, CHANNELS = 3, PADDING = 20, UNTOUCHED = 0xa5 };

/* Not symmetric, so that a flipped row shows. Sixty-fourths keep every sum exact, on the CPU as on a GPU. */
static const float weights[5][5] = {
    {0 / 64.f, 1 / 64.f, 2 / 64.f, 1 / 64.f, 1 / 64.f}, {1 / 64.f, 3 / 64.f, 5 / 64.f, 4 / 64.f, 2 / 64.f},
    {2 / 64.f, 4 / 64.f, 9 / 64.f, 6 / 64.f, 3 / 64.f}, {1 / 64.f, 2 / 64.f, 4 / 64.f, 3 / 64.f, 2 / 64.f},
    {1 / 64.f, 1 / 64.f, 3 / 64.f, 2 / 64.f, 1 / 64.f},
};

typedef struct image {
    unsigned char *memory;
    unsigned char *top; /* row 0, with RADIUS spare rows above it, and as many below the last */
    int64_t stride;     /* negative if the rows run bottom-up */
    size_t row_bytes;   /* without the padding */
    int width, height;
} image;

static void filter(gpx_group *gpus, gpx_kernel *kernel, const image *in, const image *out, uint32_t edge,
                   uint64_t chunk_rows) {
    gpx_arg args[] = {
        GPX_COUNT,
        GPX_VALUE(in->width),
        GPX_VALUE(weights),
        {.kind = GPX_ARG_SPLIT,
         .from = in->top,
         .size = in->row_bytes,
         .stride = in->stride,
         .halo_before = RADIUS,
         .halo_after = RADIUS,
         .edge = edge},
        {.kind = GPX_ARG_SPLIT, .to = out->top, .size = out->row_bytes, .stride = out->stride},
    };
    check(gpx_scatter_gather(gpus,
                             &(gpx_job){GPX_JOB(in->height, args), .kernel = kernel,
                                        .item_threads = CHANNELS * (uint64_t)in->width, .chunk_items = chunk_rows}));
}

static unsigned char *row(const image *picture, int y) {
    return picture->top + y * picture->stride;
}

static image new_image(int width, int height, size_t sample_size, bool bottom_up) {
    size_t row_bytes = (size_t)width * CHANNELS * sample_size;
    size_t pitch = row_bytes + PADDING, rows = (size_t)height + 2 * (size_t)RADIUS;
    unsigned char *memory = memset(allocate(rows, pitch), UNTOUCHED, rows * pitch);
    return (image){.memory = memory,
                   .top = memory + pitch * (bottom_up ? rows - 1 - RADIUS : RADIUS),
                   .stride = bottom_up ? -(int64_t)pitch : (int64_t)pitch,
                   .row_bytes = row_bytes,
                   .width = width,
                   .height = height};
}

static int clamp(int i, int count) {
    return i < 0 ? 0 : i < count ? i : count - 1;
}

/* The row that the filter sees at `y`, or NULL for one of zeros. */
static const unsigned char *row_seen(const image *in, int y, uint32_t edge) {
    switch (edge) {
    case GPX_EDGE_CLAMP:
        return row(in, clamp(y, in->height));
    case GPX_EDGE_ZERO:
        return y == clamp(y, in->height) ? row(in, y) : NULL;
    case GPX_EDGE_WRAP:
        return row(in, (y + RADIUS * in->height) % in->height);
    default:
        return row(in, y);
    }
}

static void filter_on_cpu(const image *in, const image *out, uint32_t edge) {
    for (int y = 0; y < in->height; y++) {
        float *sums = memset(row(out, y), 0, out->row_bytes);
        for (int dy = -RADIUS; dy <= RADIUS; dy++) {
            const unsigned char *seen = row_seen(in, y + dy, edge);
            for (int dx = -RADIUS; seen && dx <= RADIUS; dx++)
                for (int x = 0; x < in->width; x++)
                    for (int c = 0; c < CHANNELS; c++)
                        sums[x * CHANNELS + c] +=
                            weights[dy + RADIUS][dx + RADIUS] * (float)seen[clamp(x + dx, in->width) * CHANNELS + c];
        }
    }
}

/* Compares all the memory of the two, with the padding and the spare rows. */
static bool same_bytes(const image *a, const image *b) {
    return memcmp(a->memory, b->memory, (size_t)((a->height + 2 * RADIUS) * llabs(a->stride))) == 0;
}

int main(int argc, char **argv) {
    uint64_t width = 1280, height = 720, chunk_rows = 0;
    read_parameters(
        argc, argv,
        (parameter[]){
            {"WIDTH", &width, 1 << 24}, {"HEIGHT", &height, 1 << 24}, {"CHUNK_ROWS", &chunk_rows, 1 << 24}, {0}});
    gpx_group *gpus;
    check(gpx_group_open(NULL, &gpus));
    gpx_module *module = module_beside_program("filter.ptx");
    const char *edge_names[] = {
        [GPX_EDGE_CLAMP] = "clamp", [GPX_EDGE_ZERO] = "zero", [GPX_EDGE_WRAP] = "wrap", [GPX_EDGE_PRESENT] = "present"};

    for (int bottom_up = 0; bottom_up <= 1; bottom_up++) {
        image in = new_image((int)width, (int)height, 1, bottom_up);
        for (int y = -RADIUS; y < in.height + RADIUS; y++)
            for (size_t i = 0; i < in.row_bytes; i++)
                row(&in, y)[i] = (unsigned char)random_below(256);

        for (uint32_t edge = GPX_EDGE_CLAMP; edge <= GPX_EDGE_PRESENT; edge++) {
            image out = new_image(in.width, in.height, sizeof(float), bottom_up);
            image expected = new_image(in.width, in.height, sizeof(float), bottom_up);
            filter(gpus, kernel_named(module, "filter"), &in, &out, edge, chunk_rows);
            filter_on_cpu(&in, &expected, edge);
            const char *order = bottom_up ? "bottom-up" : "top-down";
            if (!same_bytes(&out, &expected))
                fail("%s rows, edge %s: the output or its padding is wrong", order, edge_names[edge]);
            printf("%s rows, edge %s: the same bytes as on the CPU\n", order, edge_names[edge]);
            free(out.memory);
            free(expected.memory);
        }
        free(in.memory);
    }
    print_shares(gpus);
    gpx_module_release(module);
    gpx_group_release(gpus);
    return 0;
}
