#include "images.h"

int main(void) {
    const test_area *const areas[] = {&pipeline_cases, &chunk_cases};
    return test_run_areas(areas, COUNT_OF(areas));
}
