// Marks each multiprocessor that runs a block.
extern "C" __global__ void mark_multiprocessor(unsigned *marks) {
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    marks[id] = 1;
}

extern "C" __global__ void mark_last_thread(unsigned long long threads, unsigned *mark) {
    if ((unsigned long long)blockIdx.x * blockDim.x + threadIdx.x == threads - 1)
        *mark = 1;
}
