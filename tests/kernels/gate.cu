// Keeps a stream busy until the host sets `*open`, or until the patience runs out, so that no test can hang a GPU.

__device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

extern "C" __global__ void gate(const volatile unsigned *open, volatile unsigned *gave_up,
                                unsigned long long patience) {
    unsigned long long start = nanoseconds();
    while (!*open) {
        if (nanoseconds() - start > patience) {
            *gave_up = 1;
            return;
        }
    }
}
