#include "support/support.h"

int main(void) {
    return test_run_all();
}
