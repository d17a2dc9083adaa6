/* All that depends on the operating system. Off Linux, threads are simply not pinned. */
#ifndef PASSCODE_PLATFORM_H
#define PASSCODE_PLATFORM_H

#include "passcode.h"

enum { CACHE_LINE = 64, MOST_CPUS = 1024 };

typedef struct {
    int id, core, socket;
} Cpu;

double clock_seconds(void);

/* Eases off inside a spin loop. */
static inline void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

/* Untouched memory on its own cache lines, in huge pages if large. Release it with free(). */
void *allocate_aligned(size_t bytes);

/* What the process can still touch without swapping, and at most its cgroup's limit. */
double available_bytes(void);

/* Fills at most MOST_CPUS ids from the calling thread's mask; 0 if there is no such thing. */
int allowed_cpus(Cpu *cpus);
void find_core_and_socket(Cpu *cpu);
int current_cpu(void);
void confine_thread(const Cpu *cpus, int count);

/* The tightest quota, in whole CPUs, on the cgroups that the file `membership` lists under the
 * folder `mount`, or 0. Exported so that tests can pass made-up files. */
PASSCODE_API int passcode_cpu_quota(const char *membership, const char *mount);

/* The same for memory, in bytes. */
PASSCODE_API double passcode_memory_quota(const char *membership, const char *mount);

#endif
