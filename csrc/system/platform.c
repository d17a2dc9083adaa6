#define _GNU_SOURCE
#include "platform.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20, LONGEST_PATH = 1024 };

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void *allocate_aligned(size_t bytes) {
    size_t unit = bytes >= HUGE_PAGE / 2 ? HUGE_PAGE : 2 * CACHE_LINE; /* as a Worker needs */
    if (bytes > SIZE_MAX - unit) return NULL;
    bytes = (bytes / unit + 1) * unit;
    void *memory = aligned_alloc(unit, bytes);
#ifdef MADV_HUGEPAGE
    if (memory && unit == HUGE_PAGE) madvise(memory, bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

/* Reads up to two integers from folder/name, and says how many there were. */
static int read_integers(const char *folder, const char *name, long long numbers[2]) {
    char path[2 * LONGEST_PATH];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    int count = fscanf(file, "%lld %lld", &numbers[0], &numbers[1]);
    fclose(file);
    return count;
}

static long long quota_in(const char *folder) {
    long long share[3];
    bool found = read_integers(folder, "cpu.max", share) == 2 ||
                 (read_integers(folder, "cpu.cfs_quota_us", share) == 1 &&
                  read_integers(folder, "cpu.cfs_period_us", share + 1) == 1);
    if (!found || share[0] <= 0 || share[1] <= 0) return 0;
    long long cpus = (share[0] - 1) / share[1] + 1;
    return cpus < MOST_CPUS ? cpus : MOST_CPUS;
}

static long long memory_limit_in(const char *folder) {
    long long bytes[2];
    bool found = read_integers(folder, "memory.max", bytes) == 1 ||
                 read_integers(folder, "memory.limit_in_bytes", bytes) == 1;
    return found ? bytes[0] : 0;
}

/* The least limit that a controller puts on the cgroups that `membership` lists, or 0. */
static long long tightest_limit(const char *membership, const char *mount, const char *controller,
                                long long limit_in(const char *folder)) {
    FILE *file = fopen(membership, "re");
    if (!file) return 0;
    long long tightest = 0;
    char line[LONGEST_PATH / 2], folder[LONGEST_PATH];
    while (fgets(line, sizeof line, file)) { /* "0::/path", or "4:cpu,cpuacct:/path" in version 1 */
        line[strcspn(line, "\n")] = '\0';
        bool unified = strncmp(line, "0::", 3) == 0;
        const char *group = strstr(line, ":/");
        const char *name = strstr(line, controller);
        if (!group || !(unified || (name && strspn(name + strlen(controller), ",:")))) continue;
        snprintf(folder, sizeof folder, "%s/%s%s", mount, unified ? "." : controller, group + 1);
        for (char *end = strchr(folder, '\0'); end && end >= folder + strlen(mount);
             end = strrchr(folder, '/')) { /* an ancestor's limit binds too */
            *end = '\0';
            long long limit = limit_in(folder);
            if (limit && (!tightest || limit < tightest)) tightest = limit;
        }
    }
    fclose(file);
    return tightest;
}

int passcode_cpu_quota(const char *membership, const char *mount) {
    return (int)tightest_limit(membership, mount, "cpu", quota_in);
}

double passcode_memory_quota(const char *membership, const char *mount) {
    return (double)tightest_limit(membership, mount, "memory", memory_limit_in);
}

double available_bytes(void) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/proc/meminfo", "re");
    char line[LONGEST_PATH];
    for (long long kilobytes; file && fgets(line, sizeof line, file);)
        if (sscanf(line, "MemAvailable: %lld kB", &kilobytes) == 1)
            bytes = 1024 * (double)kilobytes;
    if (file) fclose(file);
    double limit = passcode_memory_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return limit > 0 && limit < bytes ? limit : bytes;
}

int passcode_available_cpus(void) {
    Cpu cpus[MOST_CPUS];
    long count = allowed_cpus(cpus);
    if (count == 0) count = sysconf(_SC_NPROCESSORS_ONLN);
    int quota = passcode_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    if (quota && quota < count) count = quota;
    return count < 1 ? 1 : count > MOST_CPUS ? MOST_CPUS : (int)count;
}

void find_core_and_socket(Cpu *cpu) {
    char folder[LONGEST_PATH];
    snprintf(folder, sizeof folder, "/sys/devices/system/cpu/cpu%d/topology", cpu->id);
    long long found[2];
    cpu->core = read_integers(folder, "core_id", found) > 0 ? (int)found[0] : cpu->id;
    cpu->socket = read_integers(folder, "physical_package_id", found) > 0 ? (int)found[0] : 0;
}

#ifdef __linux__

int allowed_cpus(Cpu *cpus) {
    cpu_set_t mask;
    if (sched_getaffinity(0, sizeof mask, &mask) != 0) return 0;
    int count = 0;
    for (int id = 0; id < MOST_CPUS; id++)
        if (CPU_ISSET(id, &mask)) cpus[count++] = (Cpu){id, id, 0};
    return count;
}

int current_cpu(void) { return sched_getcpu(); }

void confine_thread(const Cpu *cpus, int count) {
    cpu_set_t mask;
    CPU_ZERO(&mask);
    for (int k = 0; k < count; k++) CPU_SET(cpus[k].id, &mask);
    sched_setaffinity(0, sizeof mask, &mask); /* a refusal costs speed only */
}

#else

int allowed_cpus(Cpu *cpus) { return (void)cpus, 0; }
int current_cpu(void) { return -1; }
void confine_thread(const Cpu *cpus, int count) { (void)cpus, (void)count; }

#endif
