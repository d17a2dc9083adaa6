#include "team.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "placement.h"

enum { SPINS_PER_LOOK = 32 }; /* at the clock */

typedef struct {
    Team *team;
    int rank;
    pthread_t thread;
} Member;

struct Team {
    alignas(CACHE_LINE) atomic_int arrived;
    alignas(CACHE_LINE) atomic_uint generation;
    alignas(CACHE_LINE) atomic_int sleepers;
    atomic_int size;
    /* Until it is pinned, a thread may be on the CPU of one that waits for it. */
    atomic_bool yields;
    pthread_mutex_t mutex;
    pthread_cond_t opened;
    TeamTask *task; /* NULL dismisses the members */
    void *context;
    double spin_seconds;
    bool spins, pinned;
    Mask own, set; /* the leader's: what it came with, and what the team last left it */
    int n_cpus;
    Cpu cpus[MOST_CPUS];
    int places[PASSCODE_MAX_THREADS];
    Member members[];
};

static bool opens_soon(Team *team, unsigned generation) {
    double deadline = clock_seconds() + team->spin_seconds;
    do {
        for (int k = 0; k < SPINS_PER_LOOK; k++, relax())
            if (atomic_load(&team->generation) != generation) return true;
        if (team->yields) sched_yield();
    } while (clock_seconds() < deadline);
    return false;
}

void team_barrier(Team *team) {
    unsigned generation = atomic_load(&team->generation);
    int arrivals = atomic_fetch_add(&team->arrived, 1) + 1;
    if (arrivals == atomic_load(&team->size)) {
        atomic_store(&team->arrived, 0);
        /* A store would do, but an emulated Arm can let the next load pass it, and lose a wake. */
        atomic_fetch_add(&team->generation, 1);
        if (atomic_load(&team->sleepers) == 0) return;
        pthread_mutex_lock(&team->mutex);
        pthread_cond_broadcast(&team->opened);
        pthread_mutex_unlock(&team->mutex);
    } else if (!team->spins || !opens_soon(team, generation)) {
        pthread_mutex_lock(&team->mutex);
        atomic_fetch_add(&team->sleepers, 1);
        while (atomic_load(&team->generation) == generation)
            pthread_cond_wait(&team->opened, &team->mutex);
        atomic_fetch_sub(&team->sleepers, 1);
        pthread_mutex_unlock(&team->mutex);
    }
}

void team_run(Team *team, TeamTask *task, void *context) {
    team->task = task;
    team->context = context;
    team_barrier(team);
    task(context, 0);
    team_barrier(team);
}

static void *serve(void *argument) {
    Member *member = argument;
    Team *team = member->team;
    for (team_barrier(team); team->task; team_barrier(team)) {
        team->task(team->context, member->rank);
        team_barrier(team);
    }
    return NULL;
}

static void settle(void *context, int rank) {
    Team *team = context;
    team->places[rank] = current_cpu();
    team_barrier(team);
    if (rank == 0) passcode_place(team->cpus, team->n_cpus, team->places, team->size);
    team_barrier(team);
    Mask place = mask_of(&team->cpus[team->places[rank]]);
    if (rank > 0) set_mask(&place);
}

void team_pin_leader(Team *team, bool pinned) {
    if (!team->pinned) return;
    Mask found = current_mask();
    team->pinned = memcmp(&found, &team->set, sizeof found) == 0;
    if (!team->pinned) return; /* someone else has chosen a mask, and that stands */
    Mask wanted = pinned ? mask_of(&team->cpus[team->places[0]]) : team->own;
    set_mask(&wanted);
    team->set = current_mask();
}

passcode_error team_start(Team **started, int size, bool pin, double spin_seconds) {
    *started = NULL;
    Team *team = allocate_aligned(sizeof(Team) + (size_t)size * sizeof(Member));
    if (!team) return PASSCODE_NO_MEMORY;
    *team = (Team){.size = size,
                   .yields = true,
                   .spin_seconds = spin_seconds,
                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                   .opened = PTHREAD_COND_INITIALIZER};
    /* With more threads than CPUs, a spinning thread holds up the one that it waits for. */
    team->spins = size > 1 && size <= passcode_available_cpus();
    for (int rank = 1; rank < size; rank++) {
        Member *member = &team->members[rank];
        *member = (Member){.team = team, .rank = rank};
        if (pthread_create(&member->thread, NULL, serve, member) != 0) {
            team->size = rank; /* safe: the barrier cannot open until the leader arrives */
            team_stop(team);
            return PASSCODE_NO_THREAD;
        }
    }
    if (pin && size > 1) team->own = team->set = current_mask();
    team->n_cpus = list_cpus(&team->own, team->cpus);
    team->pinned = size <= team->n_cpus;
    if (team->pinned) {
        for (int k = 0; k < team->n_cpus; k++) find_core_and_socket(&team->cpus[k]);
        team_run(team, settle, team);
        team_pin_leader(team, true);
    }
    team->yields = !team->pinned;
    *started = team;
    return PASSCODE_OK;
}

void team_stop(Team *team) {
    team->task = NULL;
    team_barrier(team);
    for (int rank = 1; rank < team->size; rank++) pthread_join(team->members[rank].thread, NULL);
    team_pin_leader(team, false);
    pthread_cond_destroy(&team->opened);
    pthread_mutex_destroy(&team->mutex);
    free(team);
}
