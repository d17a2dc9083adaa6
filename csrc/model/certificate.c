#include "certificate.h"

#include "classes.h"
#include "intercept.h"
#include "linalg/algebra.h"
#include "linalg/panels.h"

typedef struct {
    const Solve *solve;
    const double *w, *w_bar;
    const Visitor *visitor;
    double *panels; /* for K classes, two for each worker */
    double theta;
    double *pulls; /* each worker's largest */
} Job;

static void w_bar_task(const void *solve, const Worker *worker, Range rows) {
    const Solve *s = solve;
    const Problem *p = s->problem;
    const double *alpha = s->iterate.alpha + rows.begin * p->n_outputs;
    if (p->loss.multiclass)
        add_to_panel(&p->X, rows, alpha, p->n_outputs, worker->scratch);
    else
        add_implied_weights(p, rows, alpha, worker->scratch);
}

double *sum_implied_weights(const Solve *s) { return sum_vectors(s->workers, 1, w_bar_task, s); }

void imply_weights(const Solve *s) {
    set_weights(s->workers, s->iterate.w, sum_implied_weights(s));
}

static void rows_task(const void *context, const Worker *worker, Range rows) {
    const Job *job = context;
    const Solve *s = job->solve;
    Block block;
    double z[MOST_BLOCK_ROWS];
    describe_rows(s->problem, rows, &block);
    const double *alpha = s->certified_alpha + rows.begin;
    if (job->w_bar)
        find_margins(s->problem, rows, job->w, z);
    else
        find_margins_and_weights(s->problem, rows, job->w, z, alpha, worker->scratch);
    if (job->visitor) job->visitor->visit(job->visitor->context, rows, &block, z);
    add_row_sums(&block, z, alpha, 1, worker->sums);
}

static double *panel_of(const Job *job, const Worker *worker, int which) {
    return job->panels + (2 * worker->rank + which) * PANEL_BLOCK * job->solve->problem->n_outputs;
}

static void classes_task(const void *context, const Worker *worker, Range rows) {
    const Job *job = context;
    const Problem *p = job->solve->problem;
    double *z = panel_of(job, worker, 0);
    for (Range panel = {0}; next_panel(rows, &panel);) {
        const double *alpha = job->solve->certified_alpha + panel.begin * p->n_outputs;
        multiply_panel(&p->X, panel, job->w, p->n_outputs, z);
        if (!job->w_bar) add_to_panel(&p->X, panel, alpha, p->n_outputs, worker->scratch);
        add_class_sums(p, panel, z, alpha, 1, worker->sums);
    }
}

void scale_alpha(const Problem *p, Range rows, const double *alpha, double theta, double *scaled) {
    const int64_t K = p->n_outputs;
    for (int64_t r = 0; r < length_of(rows); r++)
        if (theta == 0)
            clear(scaled + r * K, K);
        else if (p->loss.multiclass)
            tidy_duals(p, rows.begin + r, alpha + r * K, theta, scaled + r * K);
        else
            scaled[r] = theta * alpha[r];
}

/* The sums of alpha times theta, at margins of 0. */
static void scaled_task(const void *context, const Worker *worker, Range rows) {
    const Job *job = context;
    const Problem *p = job->solve->problem;
    const double *alpha = job->solve->certified_alpha;
    if (!p->loss.multiclass) {
        Block block;
        double z[MOST_BLOCK_ROWS] = {0}, scaled[MOST_BLOCK_ROWS];
        describe_rows(p, rows, &block);
        scale_alpha(p, rows, alpha + rows.begin, job->theta, scaled);
        add_row_sums(&block, z, scaled, 1, worker->sums);
        return;
    }
    double *z = panel_of(job, worker, 0), *scaled = panel_of(job, worker, 1);
    for (Range panel = {0}; next_panel(rows, &panel);) {
        clear(z, length_of(panel) * p->n_outputs);
        scale_alpha(p, panel, alpha + panel.begin * p->n_outputs, job->theta, scaled);
        add_class_sums(p, panel, z, scaled, 1, worker->sums);
    }
}

/* Sums of sums round far less than one long one. */
enum { RUN = 512 };

/* Sets `left` to what l1 leaves of w-bar. */
static void shrink_run(Penalty penalty, const double *w, const double *w_bar, int64_t length,
                       double *restrict left, Norms *norms, double *pull) {
    double absolute = 0, most = *pull;
    for (int64_t j = 0; j < length; j++) {
        double size = penalty.positive ? w_bar[j] : fabs(w_bar[j]);
        absolute += penalty.positive && w[j] < 0 ? INFINITY : fabs(w[j]);
        most = size > most ? size : most;
        left[j] = size <= penalty.l1 ? 0 : size - penalty.l1; /* NaN stays */
    }
    norms->absolute += absolute;
    *pull = most;
}

static void norms_task(const void *context, const Worker *worker, Range slice) {
    const Job *job = context;
    const VectorCode *vector = best_vector_code();
    const Penalty penalty = job->solve->problem->penalty;
    Norms *norms = worker->sums;
    for (int64_t first = slice.begin; first < slice.end; first += RUN) {
        const double *w = job->w + first, *w_bar = job->w_bar + first;
        int64_t length = smaller(RUN, slice.end - first);
        double drift[RUN], left[RUN];
        for (int64_t j = 0; j < length; j++) drift[j] = w_bar[j] - w[j];
        if (selects(penalty)) {
            shrink_run(penalty, w, w_bar, length, left, norms, &job->pulls[worker->rank]);
            w_bar = left;
        }
        norms->w += vector->dot(w, w, length);
        norms->w_bar += vector->dot(w_bar, w_bar, length);
        norms->drift += vector->dot(drift, drift, length);
    }
}

static Norms norms_of(const Solve *s, const double *w, const double *w_bar) {
    Norms norms;
    double pulls[PASSCODE_MAX_THREADS];
    clear(pulls, count_workers(s->workers));
    Job job = {s, w, w_bar, .pulls = pulls};
    if (w_bar) over_slices(s->workers, n_penalised(s->problem), norms_task, &job);
    take_sums(s->workers, &norms);
    for (int t = 0; t < count_workers(s->workers); t++) norms.pull = fmax(norms.pull, pulls[t]);
    return norms;
}

static Intercepts intercepts_of(const Problem *p, const double *w, double miss) {
    Intercepts free = {p->has_free_intercept ? w[n_penalised(p)] : 0, 0, miss};
    for (int64_t j = n_penalised(p); j < p->n_weights; j++) free.squares += w[j] * w[j];
    return free;
}

static double depth_of(int64_t terms, int64_t run) {
    return (double)(smaller(terms, run) + terms / run + 1);
}

/* Each sum is added up by run, and then by worker. */
Depths depths_of(const Solve *s) {
    const Problem *p = s->problem;
    double of_rows = depth_of(p->n_rows, block_rows(s->workers));
    if (p->loss.multiclass) /* by row and by panel, of which a block's last may be short */
        of_rows += (double)(p->n_outputs + PANEL_BLOCK + p->n_rows / PANEL_BLOCK);
    double workers = count_workers(s->workers);
    double sums = at_least(of_rows, depth_of(p->n_weights, RUN)) + workers;
    return (Depths){sums, (double)(p->n_rows + p->X.n_repeats) + workers, sums, false};
}

Certificate certificate_of(const Solve *s, RowSums rows, const double *w, const double *w_bar) {
    const Problem *p = s->problem;
    Certificate c =
        rough_bounds(p, rows, norms_of(s, w, w_bar), intercepts_of(p, w, 0), depths_of(s));
    c.w = w, c.w_bar = w_bar;
    return c;
}

/* Of alpha scaled until l1 holds its pull. w-bar scales with it, but for a few more roundings. The
 * last stage leaves room for those too, which costs far less than the floor's charge for them. */
static Certificate scaled_bounds(Job job, RowSums rows, Norms norms, Intercepts free, Depths depths,
                                 double mass) {
    const Solve *s = job.solve;
    const Problem *p = s->problem;
    double more = p->loss.multiclass ? 4 * (double)p->n_outputs + 12 : 4;
    depths.sums += more, depths.w_bar += more, depths.balance += more;
    double room = depths.is_sharp ? 1.01 * w_bar_error(p, mass, depths) : 0;
    RowSums scaled;
    job.theta = at_most(p->penalty.l1 / (norms.pull + room), 1);
    over_rows(s->workers, scaled_task, &job);
    take_sums(s->workers, &scaled);
    rows.conjugates = scaled.conjugates, rows.squares = scaled.squares;
    norms.pull = at_most(job.theta * norms.pull, p->penalty.l1);
    norms.w_bar = isnan(norms.w_bar) ? NAN : 0;
    free.miss *= job.theta;
    Certificate c = rough_bounds(p, rows, norms, free, depths);
    c.theta *= job.theta;
    return c;
}

static Certificate best_bounds(Job job, RowSums rows, double miss, Depths depths) {
    const Solve *s = job.solve;
    const Problem *p = s->problem;
    Norms norms = norms_of(s, job.w, job.w_bar);
    Intercepts free = intercepts_of(p, job.w, miss);
    Certificate c = rough_bounds(p, rows, norms, free, depths);
    bool overshoots = norms.pull > p->penalty.l1;
    if (p->penalty.l1 > 0 && (overshoots || depths.is_sharp)) {
        Certificate scaled = scaled_bounds(job, rows, norms, free, depths, c.mass);
        if ((overshoots && p->penalty.l2 == 0) || scaled.floor >= c.floor) c = scaled;
    }
    c.w = job.w, c.w_bar = job.w_bar;
    return c;
}

Certificate certify_balanced(const Solve *s, const double *w, const double *w_bar,
                             const Visitor *visitor, double miss, Depths depths) {
    const Problem *p = s->problem;
    Arena arena = empty_arena(s->failure);
    Job job = {s, w, w_bar, .visitor = visitor};
    if (p->loss.multiclass)
        job.panels = reserve(&arena, 2 * PANEL_BLOCK * count_workers(s->workers) * p->n_outputs,
                             sizeof(double));
    if (p->loss.multiclass && !job.panels) return (Certificate){NAN, NAN, .w = w};
    RangeTask *task = p->loss.multiclass ? classes_task : rows_task;
    RowSums rows;
    if (w_bar)
        over_rows(s->workers, task, &job);
    else
        w_bar = sum_vectors(s->workers, 1, task, &job);
    take_sums(s->workers, &rows);
    job.w_bar = w_bar;
    Certificate c = best_bounds(job, rows, miss, depths);
    release(arena);
    return c;
}

Certificate certify(const Solve *s, const double *w, const double *w_bar, const Visitor *visitor) {
    double miss = balance_alpha(s, s->certified_alpha);
    return certify_balanced(s, w, w_bar, visitor, miss, depths_of(s));
}
