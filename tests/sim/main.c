#include "plain.h"

int main(void) {
    load_driver();
    return test_run_all();
}
