/* One program holds many files of cases, because a process takes long to start on hardware. */
#include "support/support.h"

int main(void) {
    return test_run_all();
}
