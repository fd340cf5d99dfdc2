/* One program holds the cases of many files, because a process takes long to start on hardware. */
#include "support/cases.h"

int main(void) {
    return test_run_all();
}
