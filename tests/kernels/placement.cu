// Marks each multiprocessor that runs a block.
extern "C" __global__ void mark_multiprocessor(unsigned *marks) {
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    marks[id] = 1;
}
