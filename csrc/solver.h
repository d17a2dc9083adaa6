/* The state of one solve, and the ways in which its threads share out work. */
#ifndef PASSCODE_SOLVER_H
#define PASSCODE_SOLVER_H

#include <stdalign.h>

#include "kernels/random.h"
#include "kernels/rows.h"
#include "lab.h"
#include "system/crowding.h"
#include "system/team.h"

enum { N_SUMS = 8 };

/* No pass counts for less, so that max_epochs bounds the time as well. */
static const double LEAST_EPOCHS = 1.0 / 256;

typedef struct {
    int64_t begin, end;
} Range;

/* What belongs to one thread, on cache lines of its own. */
typedef struct {
    alignas(2 * CACHE_LINE) int rank;
    double *scratch;     /* as long as w: a replica, or a share of a sum over rows */
    double sums[N_SUMS]; /* its share of whatever the current pass adds up */
    double busy_seconds; /* in its last task, waiting aside */
    Random random;
    uint32_t *rows; /* the rows whose alpha it owns, without those that are shrunk */
    int64_t n_rows, n_kept;
    double *undo;            /* the safeguard's: alpha before the sweep, in the order of `rows` */
    int64_t *held;           /* Lock's: the features of the current row */
    int64_t bad_row, widest; /* found while checking X */
    bool saw_disorder;
} Worker;

/* How an epoch of coordinate descent is run. */
typedef struct {
    enum { ALONE, SHARED, REPLICAS, STRIPES } scheme;
    Policy policy;    /* for SHARED */
    double curvature; /* a step takes the row's squared norm to be this many times larger, */
    double keep;      /* alpha moves by this share of the step, */
    double spread;    /* and the thread's weights by this multiple of it */
    bool safeguard;
    bool damps;    /* where that pays */
    bool adaptive; /* auto's liberties: cheaper steps, frequent merges, an averaged answer */
} Plan;

/* See dual/damping.h. */
typedef struct {
    int64_t count;        /* of damped weights: all of them, the bias alone, or none */
    double *w;            /* the first of them, within the solver's w */
    double *centres;      /* what each is tied to */
    double *mean_squares; /* of each one's feature */
    float *shares;        /* how much of a write each takes */
    bool varies;          /* if not, these two stand for the shares: */
    double feature_share, bias_share;
    int loosenings;
    double *q; /* the squared norms that sweeps use: each feature at its share, if damped */
} Damping;

typedef struct Allocation Allocation;
typedef struct Stripes Stripes;

typedef struct {
    /* The problem. */
    Rows X;
    int64_t n, width; /* rows, and weights including the bias */
    const double *y, *sample_weight;
    double C;
    Loss loss;
    double *q;
    double difficulty; /* the mean of C * q, to which the epochs of descent are proportional */
    double total_cost, typical_miss; /* their product is the loss at w = 0 */
    double n_values, n_movable;      /* zero rows and rows of zero cost take no steps */
    int64_t widest_row;

    /* Where the solve stands. */
    double *alpha, *w;
    _Atomic double *shared; /* the live weights, in place of w, under a SHARED plan */
    double *average;        /* of w over the last sweep, if `averaged` */
    bool averaged;
    Damping damping;
    atomic_bool *locks;
    Stripes *stripes;
    bool *resting;      /* per row: it is shrunk, that is left out until a certificate wakes it */
    double rest_margin; /* the slack beyond which a row is shrunk */
    double doze_margin; /* the violation below which a row sits out the short sweeps that follow */
    uint64_t n_deals;
    int64_t serial_sweeps_due, serial_sweeps_next; /* the safeguard's back-off */
    double epochs;
    double squared_steps; /* of all sweeps so far, each times its row's squared norm */
    passcode_progress first;
    bool finished;

    /* How it is run. */
    passcode_settings settings;
    Plan plan;
    passcode_lab *lab;
    const double *hint; /* see lab.h */
    passcode_result *result;
    passcode_error error;
    Team *team;
    bool leader_does_all; /* for the length of a task */
    int n_workers;
    Worker *workers;
    int64_t block_rows;
    double began;
    Allocation *allocations;
    atomic_bool halted;
    alignas(CACHE_LINE) double next_poll;
    Crowding crowding;
    _Atomic int64_t n_commits; /* touched only while recording */
} Solver;

/* Records the first error, ends the solve and returns false. For the leader only. */
bool fail(Solver *s, passcode_error error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Untouched memory that lasts until release_all, or NULL after failing the solve. */
void *reserve(Solver *s, int64_t count, size_t size);
void release_all(Solver *s);

/* Calls the user's callback, and says whether it asks to stop. For the leader only. */
bool call_back(Solver *s, const passcode_progress *progress);

/* Long loops ask this every block or so. It is also how the leader hears of an interrupt. */
bool halted(Solver *s, const Worker *worker);

typedef void WorkerTask(Solver *s, Worker *worker, void *context);
typedef void RangeTask(Solver *s, Worker *worker, Range range, void *context);

/* Runs a task for each worker: side by side, or one after another if the leader works alone. */
void on_workers(Solver *s, WorkerTask *task, void *context);
bool works_alone(const Solver *s);
/* Always side by side, for workers that race or that wait for each other with `meet`. */
void on_threads(Solver *s, WorkerTask *task, void *context);
void meet(Solver *s, Worker *worker);

/* Blocks of at most block_rows neighbouring rows, the same ones to the same worker each time. */
void over_rows(Solver *s, RangeTask *task, void *context);
/* The same for an even sample of the rows: one short block in `stride`. */
void over_sample(Solver *s, int64_t stride, RangeTask *task, void *context);
/* Steps through a worker's blocks of that sample, if the first `sharers` workers share it,
 * starting from an empty range. */
bool next_block(Solver *s, const Worker *worker, int sharers, int64_t stride, Range *rows);
/* One slice of the weights to each worker, or all to the leader if they are few. */
void over_weights(Solver *s, RangeTask *task, void *context);
Range weight_slice(const Solver *s, const Worker *worker);

/* Adds up one of the workers' sums, in a fixed order, and clears it. */
double take_sum(Solver *s, int which);

INLINE double sign_of(const Solver *s, int64_t i) { return s->loss.classifies ? s->y[i] : 1; }
INLINE double target_of(const Solver *s, int64_t i) { return s->loss.classifies ? 1 : s->y[i]; }
INLINE double cost_of(const Solver *s, int64_t i) {
    return s->sample_weight ? s->C * s->sample_weight[i] : s->C;
}
/* A long row keeps the memory busy by itself. Short ones need help from their neighbours. */
INLINE bool has_long_rows(const Solver *s) { return s->n_values >= 200 * (double)s->n; }
INLINE bool is_tall(const Solver *s) { return s->n_movable > 2 * (double)s->width; }
INLINE bool is_movable(const Solver *s, int64_t i) { return s->q[i] > 0 && cost_of(s, i) > 0; }

INLINE void append_row(const Solver *s, Block *block, int64_t i, double z) {
    int k = block->count++;
    block->z[k] = z;
    block->b[k] = target_of(s, i);
    block->C[k] = cost_of(s, i);
    block->alpha[k] = s->alpha[i];
}

/* Sets a block's count, targets and costs. */
void describe_rows(const Solver *s, Range rows, Block *block);

INLINE void copy(double *to, const double *from, int64_t count) {
    memcpy(to, from, (size_t)count * sizeof *to);
}

INLINE Range part_of(int64_t count, int64_t part, int64_t parts) {
    return (Range){count * part / parts, count * (part + 1) / parts};
}

INLINE Weights owned(double *w) { return (Weights){.owned = w}; }
INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }

#endif
