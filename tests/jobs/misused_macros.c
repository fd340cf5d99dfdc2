/* Compiles as it is, but must not with an INPUT of `untyped` or a LIST of `pointer`. */
#include <gpx/gpx.h>

#ifndef INPUT
#define INPUT numbers
#endif
#ifndef LIST
#define LIST array
#endif

int main(void) {
    static float numbers[4];
    const void *untyped = numbers;
    gpx_arg array[] = {GPX_IN(INPUT)}, *pointer = array;
    gpx_job job = {GPX_JOB(4, LIST)};
    return job.args != pointer || job.arg_count != 1 || array[0].from != untyped || array[0].size != sizeof(float);
}
