#include "working_sweeps.h"

#include "linalg/algebra.h"
#include "working_batches.h"

/* A vector that momentum carries on, and where the last round left it. */
typedef struct {
    double *now, *before;
    int64_t length;
} Trail;

struct Sweeper {
    const WorkingSet *set;
    Arena *arena;
    Transposer transposer;
    Batches *batches;
    Column *columns; /* for each feature; no parts until it is copied */
    Trail moves, mean_moves;

    /* Of the model. */
    List *lists; /* for each class */
    Trail steps;
    double *launched; /* the steps with which the round began */
};

Sweeper *start_sweeper(const WorkingSet *set, Arena *arena) {
    const Solve *s = set->solve;
    const Problem *p = s->problem;
    const int64_t n_means = p->n_outputs > 1 ? p->n_rows : 0;
    Sweeper *sweeper = reserve(arena, 1, sizeof *sweeper);
    if (!sweeper) return NULL;
    *sweeper = (Sweeper){
        .set = set,
        .arena = arena,
        .transposer = start_transposer(s->workers, arena, &p->X, count_workers(s->workers)),
        .columns = reserve(arena, p->X.n_features, sizeof(Column)),
        .moves = {set->moves, reserve(arena, n_duals(p), sizeof(double)), n_duals(p)},
        .mean_moves = {reserve(arena, n_means, sizeof(double)),
                       reserve(arena, n_means, sizeof(double)), n_means},
        .lists = reserve(arena, p->n_outputs, sizeof(List))};
    sweeper->batches = start_batches(set, &sweeper->transposer, arena);
    if (failed(s)) return NULL;
    memset(sweeper->columns, 0, (size_t)p->X.n_features * sizeof(Column));
    return sweeper;
}

typedef struct {
    Trail trail;
    double momentum;
} Push;

static void push_task(const void *context, const Worker *worker, Range slice) {
    (void)worker;
    const Push push = *(const Push *)context;
    double *restrict now = push.trail.now, *restrict before = push.trail.before;
    if (push.momentum == 0) {
        copy(before + slice.begin, now + slice.begin, length_of(slice));
        return;
    }
    for (int64_t k = slice.begin; k < slice.end; k++) {
        double change = now[k] - before[k];
        before[k] = now[k];
        now[k] += push.momentum * change;
    }
}

/* The next sweep mends any sign that this spoils. */
static void push_trails(const Sweeper *sweeper, double momentum) {
    const Trail trails[] = {sweeper->steps, sweeper->moves, sweeper->mean_moves};
    for (const Trail *trail = trails; trail < trails + sizeof trails / sizeof *trails; trail++)
        over_slices(sweeper->set->solve->workers, trail->length, push_task,
                    &(Push){*trail, momentum});
    copy(sweeper->launched, sweeper->steps.now, sweeper->steps.length);
}

static void shuffle_list(Random *random, const List *list) {
    for (int64_t a = 1; a < list->count; a++) {
        Coordinate *other = list->coordinates + random_below(random, (uint32_t)a + 1),
                   held = *other;
        *other = list->coordinates[a];
        list->coordinates[a] = held;
    }
}

typedef struct {
    double gain, values;
    double agreement; /* of the sweeps' own changes with the round's: negative if it overshot */
} Round;

/* Adds a swept list to the round, and drops the coordinates that have come to rest at zero. */
static void review_list(const Sweeper *sweeper, List *list, Round *round) {
    const Trail steps = sweeper->steps;
    int64_t kept = 0;
    for (const Coordinate *c = list->coordinates; c < list->coordinates + list->count; c++) {
        double change = steps.now[c->member] - steps.before[c->member];
        round->agreement +=
            (steps.now[c->member] - sweeper->launched[c->member]) * change * c->square;
        round->values += c->length;
        if (!c->is_idle || change != 0) list->coordinates[kept++] = *c;
    }
    list->count = kept;
}

static Round run_round(const Sweeper *sweeper) {
    const Solve *s = sweeper->set->solve;
    const Problem *p = s->problem;
    Round round = {.values = (double)n_duals(p)};
    for (int64_t k = 0; k < p->n_outputs && !halted(leader_of(s->workers)); k++) {
        shuffle_list(leader_of(s->workers)->random, sweeper->lists + k);
        round.gain += sweep_class(sweeper->batches, k, sweeper->lists + k, sweeper->mean_moves.now);
        review_list(sweeper, sweeper->lists + k, &round);
    }
    spend_epochs(s, clip(round.values / pass_values(p), LEAST_EPOCHS, 1));
    return round;
}

/* Nesterov's momentum, which starts again whenever it overshoots. */
static bool run_rounds(const Sweeper *sweeper, double gain_share, double most_epochs) {
    const Solve *s = sweeper->set->solve;
    double most_gain = 0, streak = 0, last_epoch = epochs_spent(s) + most_epochs;
    for (int count = 0; count < sweeper->set->tuning->sweep.most_rounds && !failed(s); count++) {
        push_trails(sweeper, streak / (streak + 3));
        Round round = run_round(sweeper);
        streak = round.agreement < 0 ? 0 : streak + 1;
        most_gain = at_least(most_gain, round.gain);
        if (!(round.gain > gain_share * most_gain)) return true;
        if (epochs_spent(s) > last_epoch || out_of_budget(s, LEAST_STEP_EPOCHS)) break;
    }
    return false;
}

/* Here and below, `count` is of the members before the constant's. */
static void copy_new_columns(Sweeper *sweeper, int64_t count, int64_t *features) {
    const WorkingSet *set = sweeper->set;
    int64_t n_new = 0;
    for (int64_t a = 0; a < count; a++) {
        int64_t j = set->members[a] / set->solve->problem->n_outputs;
        if (!sweeper->columns[j].parts && (n_new == 0 || features[n_new - 1] != j))
            features[n_new++] = j;
    }
    if (n_new == 0) return;
    const Rows *parts = copy_columns(&sweeper->transposer, sweeper->arena, features, n_new);
    for (int64_t k = 0; k < n_new; k++) sweeper->columns[features[k]] = (Column){parts, k};
}

static Coordinate coordinate_of(const Sweeper *sweeper, int64_t member) {
    const WorkingSet *set = sweeper->set;
    int64_t j = set->members[member];
    Coordinate c = {.column = sweeper->columns[j / set->solve->problem->n_outputs],
                    .member = member,
                    .weight = set->solve->iterate.w[j],
                    .length = set->tuning->sweep.column_overhead};
    for (int t = 0; t < sweeper->transposer.n_parts; t++)
        c.length +=
            (double)row_at(c.column.parts->storage, c.column.parts + t, c.column.index).length;
    return c;
}

static void list_by_class(const Sweeper *sweeper, int64_t count, Coordinate *memory) {
    const WorkingSet *set = sweeper->set;
    const int64_t K = set->solve->problem->n_outputs;
    List *lists = memset(sweeper->lists, 0, (size_t)K * sizeof *lists);
    for (int64_t a = 0; a < count; a++) lists[set->members[a] % K].count++;
    for (List *list = lists; list < lists + K; list++) {
        list->coordinates = memory;
        memory += list->count;
        list->count = 0;
    }
    for (int64_t a = 0; a < count; a++) {
        List *list = lists + set->members[a] % K;
        list->coordinates[list->count++] = coordinate_of(sweeper, a);
    }
}

bool sweep_model(Sweeper *sweeper, double gain_share, double most_epochs) {
    const WorkingSet *set = sweeper->set;
    const Solve *s = set->solve;
    int64_t count = n_column_members(set);
    Arena arena = empty_arena(s->failure);
    int64_t *features = reserve(&arena, count, sizeof *features);
    Coordinate *coordinates = reserve(&arena, count, sizeof *coordinates);
    sweeper->steps = (Trail){set->steps, reserve(&arena, set->count, sizeof(double)), set->count};
    sweeper->launched = reserve(&arena, set->count, sizeof(double));
    if (!failed(s)) copy_new_columns(sweeper, count, features);
    if (!failed(s)) {
        list_by_class(sweeper, count, coordinates);
        set_vector(s->workers, sweeper->moves.now, NULL, sweeper->moves.length);
        set_vector(s->workers, sweeper->mean_moves.now, NULL, sweeper->mean_moves.length);
        lengthen_batches(sweeper->batches);
    }
    bool is_close = run_rounds(sweeper, gain_share, most_epochs);
    release(arena);
    return is_close;
}
