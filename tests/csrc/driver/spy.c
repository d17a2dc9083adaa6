#include "spy.h"

#include <errno.h>
#include <pthread.h>

#include "newton/state.h"

Spy spy;

/* The Makefile finds the names to wrap by this macro. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

static bool refuses(void) { return spy.refused && ++spy.requests == spy.refused; }

WRAP(void *, malloc, size_t size) { return refuses() ? NULL : __real_malloc(size); }

WRAP(void *, aligned_alloc, size_t unit, size_t size) {
    return refuses() ? NULL : __real_aligned_alloc(unit, size);
}

WRAP(int, pthread_create, pthread_t *thread, void *attributes, void *start(void *), void *context) {
    if (refuses()) return spy.no_thread = true, EAGAIN;
    spy.unjoined++;
    return __real_pthread_create(thread, attributes, start, context);
}

WRAP(int, pthread_join, pthread_t thread, void **outcome) {
    spy.unjoined--;
    return __real_pthread_join(thread, outcome);
}

static _Thread_local double clock_error;

WRAP(double, clock_seconds, void) {
    if (spy.hasty) clock_error++;
    return __real_clock_seconds() + clock_error;
}

/* A team seems to take no time, or else on a busy machine the leader would do everything alone. */
WRAP(void, team_run, Team *team, TeamTask *task, void *context) {
    double began = __real_clock_seconds();
    __real_team_run(team, task, context);
    if (!spy.hasty) clock_error -= __real_clock_seconds() - began + 1e-3;
}

WRAP(void, quasi_newton_direction, Newton *newton) {
    spy.paths |= FACTORED;
    __real_quasi_newton_direction(newton);
}

WRAP(void, conjugate_direction, Newton *newton) {
    spy.paths |= CONJUGATE_GRADIENTS;
    __real_conjugate_direction(newton);
}

WRAP(void, sweep_replicas, Solver *s, int rounds) {
    if (s->plan.adaptive) spy.paths |= MERGED_REPLICAS;
    __real_sweep_replicas(s, rounds);
}

WRAP(void, sweep_stripes, Solver *s) {
    spy.paths |= STRIPED;
    __real_sweep_stripes(s);
}

static bool is_autos_wild(const Solver *s) {
    return s->plan.adaptive && s->plan.scheme == SHARED && s->plan.policy == WILD;
}

/* Real threads may well lose no write, so the first sweep loses all that went to half the features.
 */
WRAP(void, run_sweep, Solver *s) {
    bool loses = is_autos_wild(s) && s->epochs == 0;
    if (s->damping.varies) spy.paths |= DAMPED;
    __real_run_sweep(s);
    for (int64_t j = 0; loses && j < s->width; j += 2) s->shared[j] = 0;
}

WRAP(void, publish_weights, Solver *s) {
    if (is_autos_wild(s)) spy.paths |= REPAIRED_WILD;
    __real_publish_weights(s);
}
