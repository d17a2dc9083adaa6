/* How long a cache line takes from core to core, which bounds what shared weights can gain. */
#include "lab.h"
#include "runtime/platform.h"
#include "runtime/team.h"

enum { HOPS = 1000, TRIALS = 9, SPINS_PER_LOOK = 4096 };
static const double TRIAL_SECONDS = 0.002;

typedef struct {
    alignas(CACHE_LINE) atomic_int hops;
    alignas(CACHE_LINE) int size;
    double deadline;
} Ring;

/* The count of hops is the token that goes round. */
static void pass_token(void *context, int rank) {
    Ring *ring = context;
    for (int turn = rank; turn < HOPS; turn += ring->size) {
        for (int spins = 1; atomic_load_explicit(&ring->hops, memory_order_relaxed) != turn;
             spins++)
            if (spins % SPINS_PER_LOOK == 0 && clock_seconds() > ring->deadline) return;
        atomic_store_explicit(&ring->hops, turn + 1, memory_order_relaxed);
    }
}

/* The quickest trial counts, since other work can only add to one. */
double passcode_core_latency(int n_threads) {
    Team *team;
    if (n_threads < 2 || n_threads > smaller(passcode_available_cpus(), PASSCODE_MAX_THREADS) ||
        team_start(&team, n_threads, true, TRIAL_SECONDS) != PASSCODE_OK)
        return NAN;
    double least = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        double began = clock_seconds();
        Ring ring = {0, n_threads, began + TRIAL_SECONDS};
        team_run(team, pass_token, &ring);
        least = at_most(least, (clock_seconds() - began) / ring.hops);
    }
    team_stop(team);
    return least;
}
