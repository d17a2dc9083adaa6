#include "working_batches.h"

enum { MOST_BATCH = 256 };
/* How many entries ahead in a column its rows' cells are prefetched. */
enum { CELL_LEAD = 40 };

/* What rounding may leave of a centred column's square that ought to cancel. */
static const double CENTRING_NOISE = 1e-14;

/* The model's derivative along a row's margin is h r, but for the constant's shift. */
typedef struct {
    double r, h;
} Cell;

/* Over a column x, or over the constant 1: x h r, x h and x x h. */
typedef struct {
    double slope, mass, square;
} Sums;

struct Batches {
    const WorkingSet *set;
    int n_parts;
    Range *parts;
    Cell *cells;
    double *starts; /* each row's r when the sweep began */
    Sums *found;    /* MOST_BATCH for each part */
    double share;   /* of the usual length of a batch */

    /* Of the sweep. */
    int64_t output;
    double *mean_moves;
    Sums constant;
    double shift; /* the constant's change in the margins */

    /* Of the batch. */
    int count;
    double values;
    Column columns[MOST_BATCH];
    double changes[MOST_BATCH];
};

Batches *start_batches(const WorkingSet *set, const Transposer *transposer, Arena *arena) {
    const int64_t n = set->solve->problem->n_rows;
    const int n_parts = transposer->n_parts;
    Batches *batches = reserve(arena, 1, sizeof *batches);
    if (!batches) return NULL;
    *batches = (Batches){.set = set,
                         .n_parts = n_parts,
                         .parts = reserve(arena, n_parts, sizeof(Range)),
                         .cells = reserve(arena, n, sizeof(Cell)),
                         .starts = reserve(arena, n, sizeof(double)),
                         .found = reserve(arena, n_parts * MOST_BATCH, sizeof(Sums)),
                         .share = n_parts > 1};
    if (failed(set->solve)) return NULL;
    for (int t = 0; t < n_parts; t++) batches->parts[t] = rows_of_part(transposer, t);
    return batches;
}

void lengthen_batches(Batches *batches) { batches->share = at_most(2 * batches->share, 1); }

/* The workers' side. */

static void open_task(const void *context, const Worker *worker) {
    const Batches *batches = context;
    const WorkingSet *set = batches->set;
    const Problem p = *set->solve->problem;
    const int64_t K = p.n_outputs, k = batches->output;
    const Range rows = batches->parts[worker->rank];
    Sums sums = {0};
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double alpha = set->solve->iterate.alpha[i * K + k], move = set->moves[i * K + k];
        double C = cost_of(&p, i), h = curvature_at(&p, alpha, C, set->damping), pull = alpha;
        if (K > 1) {
            double share = probability_at(&p, i, k, alpha);
            pull += C * share * (batches->mean_moves[i] - share * move);
        }
        double r = fold_of(&p, i) * (move - pull / (h > 0 ? h : INFINITY));
        batches->cells[i] = (Cell){batches->starts[i] = r, h};
        sums.slope += h * r, sums.mass += h;
    }
    batches->found[worker->rank * MOST_BATCH] = sums;
}

static void close_task(const void *context, const Worker *worker) {
    const Batches *batches = context;
    const WorkingSet *set = batches->set;
    const Problem p = *set->solve->problem;
    const int64_t K = p.n_outputs, k = batches->output;
    const Range rows = batches->parts[worker->rank];
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double move = batches->cells[i].r - batches->starts[i] + batches->shift;
        set->moves[i * K + k] += fold_of(&p, i) * move;
        if (K > 1)
            batches->mean_moves[i] +=
                probability_at(&p, i, k, set->solve->iterate.alpha[i * K + k]) * move;
    }
}

/* Each finds the slope. The last does so as it moves the residuals, just before. */
typedef enum { MEASURE, MULTIPLY, MOVE } Operation;

INLINE void take_entry(Storage storage, Operation operation, Row column, int64_t k, double change,
                       Cell *cells, Sums *sums) {
    Cell *cell = cells + column_at(storage, column, k);
    double x = value_at(storage, column, k), xh = x * cell->h;
    sums->slope += xh * cell->r;
    if (operation == MEASURE) sums->mass += xh, sums->square += x * xh;
    if (operation == MOVE) cell->r += change * x;
}

INLINE Sums add_sums(Sums a, Sums b) {
    return (Sums){a.slope + b.slope, a.mass + b.mass, a.square + b.square};
}

INLINE Sums take_column(Storage storage, Operation operation, Row column, double change,
                        Cell *cells) {
    Sums lanes[2] = {{0}};
    int64_t k = 0;
    for (; k + 4 <= column.length; k += 4)
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            if (k + CELL_LEAD + 4 <= column.length)
                __builtin_prefetch(cells + column_at(storage, column, k + CELL_LEAD + lane));
            take_entry(storage, operation, column, k + lane, change, cells, lanes + lane % 2);
        }
    for (; k < column.length; k++) take_entry(storage, operation, column, k, change, cells, lanes);
    return add_sums(lanes[0], lanes[1]);
}

/* What squaring each of a row's repeated entries alone leaves out. */
static double cross_terms(Storage storage, Row column, const Cell *cells) {
    double sum = 0, earlier = 0;
    for (int64_t k = 1; k < column.length; k++) {
        int64_t i = column_at(storage, column, k);
        bool repeats = i == column_at(storage, column, k - 1);
        earlier = repeats ? earlier + value_at(storage, column, k - 1) : 0;
        sum += 2 * earlier * value_at(storage, column, k) * cells[i].h;
    }
    return sum;
}

INLINE Row part_of_column(Storage storage, Column column, int part) {
    return row_at(storage, column.parts + part, column.index);
}

INLINE void take_batch(Storage storage, Operation operation, const Batches *batches, int part) {
    Cell *cells = batches->cells + batches->parts[part].begin;
    for (int a = 0; a < batches->count; a++) {
        double change = operation == MOVE ? batches->changes[a] : 0;
        if (operation == MOVE && change == 0) continue;
        const Rows *copy = batches->columns[a].parts + part;
        if (operation != MOVE && a + 1 < batches->count)
            prefetch_row(storage, copy, part_of_column(storage, batches->columns[a + 1], part));
        Row column = part_of_column(storage, batches->columns[a], part);
        Sums sums = take_column(storage, operation, column, change, cells);
        if (operation != MULTIPLY && !copy->ascending) {
            double cross = cross_terms(storage, column, cells);
            sums.square += cross;
            sums.slope -= change * cross / 2; /* a repeat saw the move of the entry before it */
        }
        batches->found[part * MOST_BATCH + a] = sums;
    }
}

#define BATCH_TASK(name, operation)                                                                \
    static void name(const void *context, const Worker *worker) {                                  \
        const Batches *batches = context;                                                          \
        WITH_STORAGE(batches->columns->parts->storage, take_batch, operation, batches,             \
                     worker->rank);                                                                \
    }
BATCH_TASK(measure_task, MEASURE)
BATCH_TASK(multiply_task, MULTIPLY)
BATCH_TASK(move_task, MOVE)

/* The leader's side. */

/* Runs a task for each part, all on this thread if it reads few values. */
static void on_parts(const Batches *batches, WorkerTask *task, double values) {
    Workers *workers = batches->set->solve->workers;
    if (batches->n_parts > 1 && values >= batches->set->tuning->sweep.least_shared_values)
        on_workers(workers, task, batches);
    else
        for (int t = 0; t < batches->n_parts; t++) task(batches, worker_at(workers, t));
}

static Sums found_for(const Batches *batches, int a) {
    Sums sums = {0};
    for (int t = 0; t < batches->n_parts; t++)
        sums = add_sums(sums, batches->found[t * MOST_BATCH + a]);
    return sums;
}

/* What this weight's step had best be, given the loss's slope and curvature at the present one.
 * Adds the fall in the model to `gain`. */
static double best_step(Penalty penalty, double weight, double step, double slope, double curvature,
                        double *gain) {
    double value = weight + step;
    slope += penalty.l2 * value, curvature += penalty.l2;
    double up = step - (slope + penalty.l1) / curvature;
    double down = step - (slope - penalty.l1) / curvature;
    double best = weight + up > 0 ? up : weight + down < 0 && !penalty.positive ? down : -weight;
    if (!isfinite(best)) return step;
    double change = best - step, sign = weight + best > 0 ? 1 : -1;
    double grown = sign * value >= 0 ? sign * change : fabs(weight + best) - fabs(value);
    *gain += fabs(change * (slope + curvature * change / 2) + penalty.l1 * grown);
    return best;
}

static double step_constant(Batches *batches) {
    const WorkingSet *set = batches->set;
    const Problem *p = set->solve->problem;
    const Sums sums = batches->constant;
    if (!has_constant(p) || (p->has_free_intercept && sums.mass == 0)) return 0;
    int64_t member = set->count - p->n_outputs + batches->output, j = set->members[member];
    double bias = p->X.bias, step = set->steps[member], gain = 0;
    double slope = sums.slope + batches->shift * sums.mass;
    set->steps[member] = best_step(penalty_on(set, j), set->solve->iterate.w[j], step, bias * slope,
                                   bias * bias * sums.mass, &gain);
    batches->shift += bias * (set->steps[member] - step);
    return gain;
}

/* What a free intercept takes out of the product of two columns of these masses. */
static double centring(const Batches *batches, double mass, double other) {
    bool centres = batches->set->solve->problem->has_free_intercept && batches->constant.mass > 0;
    return centres ? mass / batches->constant.mass * other : 0;
}

typedef struct {
    double slopes[MOST_BATCH], steps[MOST_BATCH];
    double gain; /* if none disturbed another */
} Proposal;

static void propose(Batches *batches, Coordinate *first, bool is_measured, Proposal *proposal) {
    const WorkingSet *set = batches->set;
    const Penalty penalty = set->penalty;
    on_parts(batches, is_measured ? multiply_task : measure_task, batches->values);
    proposal->gain = 0;
    for (int a = 0; a < batches->count; a++) {
        Coordinate *c = first + a;
        Sums found = found_for(batches, a);
        if (!is_measured) c->mass = found.mass, c->square = found.square;
        double slope = found.slope + batches->shift * c->mass, step = set->steps[c->member];
        double curvature =
            at_least(c->square - centring(batches, c->mass, c->mass), CENTRING_NOISE * c->square);
        double pull = pull_of(penalty, -slope);
        c->is_idle = c->weight + step == 0 && pull < set->tuning->sweep.kept_share * penalty.l1;
        proposal->slopes[a] = found.slope;
        proposal->steps[a] = best_step(penalty, c->weight, step, slope, curvature, &proposal->gain);
        batches->changes[a] = proposal->steps[a] - step;
    }
}

/* Takes the batch's steps and adds their gain, unless they clash. */
static bool step_batch(Batches *batches, Coordinate *first, bool is_measured, double *gain) {
    const WorkingSet *set = batches->set;
    Proposal proposal;
    propose(batches, first, is_measured, &proposal);
    on_parts(batches, move_task, batches->values);
    double clash = 0, mass = 0;
    for (int a = 0; a < batches->count; a++) {
        double change = batches->changes[a];
        if (change == 0) continue;
        double from_earlier = found_for(batches, a).slope - proposal.slopes[a];
        clash += change * (from_earlier - centring(batches, first[a].mass, mass));
        mass += change * first[a].mass;
    }
    const SweepTuning *tuning = &set->tuning->sweep;
    if (batches->count > 1 &&
        clash > tuning->worst_clash * proposal.gain + tuning->forgiven_clash * *gain) {
        for (int a = 0; a < batches->count; a++) batches->changes[a] = -batches->changes[a];
        on_parts(batches, move_task, batches->values);
        return false;
    }
    for (int a = 0; a < batches->count; a++) set->steps[first[a].member] = proposal.steps[a];
    batches->constant.slope += mass;
    *gain += proposal.gain + step_constant(batches);
    return true;
}

static void fill_batch(Batches *batches, const Coordinate *first, int64_t most,
                       double most_values) {
    batches->count = 0, batches->values = 0;
    do {
        batches->columns[batches->count] = first[batches->count].column;
        batches->values += first[batches->count++].length;
    } while (batches->count < smaller(most, MOST_BATCH) && batches->values < most_values);
}

double sweep_class(Batches *batches, int64_t output, List *list, double *mean_moves) {
    const Solve *s = batches->set->solve;
    const double usual = batches->set->tuning->sweep.batch_values * batches->n_parts;
    batches->output = output, batches->mean_moves = mean_moves, batches->shift = 0;
    on_parts(batches, open_task, (double)s->problem->n_rows);
    batches->constant = found_for(batches, 0);
    double gain = step_constant(batches), unwatched = 0;
    for (int64_t a = 0; a < list->count;) {
        fill_batch(batches, list->coordinates + a, list->count - a, batches->share * usual);
        if (step_batch(batches, list->coordinates + a, list->is_measured, &gain))
            a += batches->count;
        else
            batches->share = at_most(batches->values / usual, batches->share) / 2;
        if ((unwatched += batches->values) < usual) continue;
        if (halted(leader_of(s->workers))) break;
        unwatched = 0;
    }
    list->is_measured = true;
    on_parts(batches, close_task, (double)s->problem->n_rows);
    return gain;
}
