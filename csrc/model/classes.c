#include "classes.h"

typedef struct {
    double (*dot)(const double *, const double *, int64_t);
    double (*largest)(const double *, int64_t);
    double (*softmax_losses)(const Problem *, Range, const double *, double *);
    double (*softmax_conjugates)(const Problem *, Range, const double *, double *);
    void (*tidy)(int64_t, int64_t, double, const double *, double, double *);
    void (*softmax_step)(int64_t, int64_t, double, const double *, double, const double *, double *,
                         double *);
} ClassCode;

/* As RETURN_SUM, with less to set up. */
enum { SHORT_LANES = 4 };
#define RETURN_SHORT_SUM(k, length, term) RETURN_SUM_IN(SHORT_LANES, k, length, term)

#define LOOPS "model/class_loops.h"
#include "linalg/each_isa.h"

const Loss *class_loss_named(const char *name) {
    static const Loss losses[] = {
        {"softmax", .classifies = true, .multiclass = true, .smooth = true, .roundings = 48},
        {"crammer_singer", .classifies = true, .multiclass = true, .roundings = 48}};
    for (size_t k = 0; name && k < sizeof losses / sizeof *losses; k++)
        if (strcmp(losses[k].name, name) == 0) return losses + k;
    return NULL;
}

static double crammer_singer_loss(const double *z, int64_t K, int64_t label) {
    double worst = 0;
    for (int64_t k = 0; k < K; k++) worst = at_least(k == label ? 0 : z[k] - z[label] + 1, worst);
    return worst;
}

/* A projection onto the simplex. Each other class gets what its violation has above a level: their
 * sum while the label keeps some probability, and otherwise the level at which they use all of it.
 * The level only rises as classes drop out. Violations count from the worst, to keep their digits.
 */
static void crammer_singer_step(int64_t K, int64_t label, double C, const double *alpha, double q,
                                const double *z, double *u) {
    for (int64_t k = 0; k < K; k++) u[k] = z[k] - z[label] + 1 + q * (alpha[label] - alpha[k]);
    u[label] = -INFINITY;
    double worst = BEST_CODE->largest(u, K), level = at_least(-worst, -C * q);
    for (double count = INFINITY, before = INFINITY; worst > 0; before = count) {
        double sum = count = 0;
        for (int64_t k = 0; k < K; k++)
            if (u[k] - worst > level) sum += u[k] - worst, count++;
        if (!(0 < count && count < before)) break;
        level = at_least((sum - worst) / (count + 1), (sum - C * q) / count);
    }
    for (int64_t k = 0; k < K; k++) u[k] = u[k] - worst > level ? (level - (u[k] - worst)) / q : 0;
}

double class_losses(const Problem *p, Range rows, const double *z, double *responses) {
    if (p->loss.smooth) return BEST_CODE->softmax_losses(p, rows, z, responses);
    double total = 0;
    for (int64_t i = rows.begin; i < rows.end; i++, z += p->n_outputs)
        total += cost_of(p, i) * crammer_singer_loss(z, p->n_outputs, label_of(p, i));
    return total;
}

static double lead_of(const Problem *p, int64_t i, const double *z) {
    double last = z[0];
    for (int64_t k = 1; k < p->n_outputs; k++) last = at_most(last, z[k]);
    return cost_of(p, i) * (z[label_of(p, i)] - last);
}

void add_class_sums(const Problem *p, Range rows, double *z, const double *alpha, double scale,
                    RowSums *sums) {
    const ClassCode *code = BEST_CODE;
    const int64_t K = p->n_outputs;
    RowSums own = {0};
    for (int64_t r = 0; r < length_of(rows); r++) {
        double label = alpha[r * K + label_of(p, rows.begin + r)];
        own.product += code->dot(alpha + r * K, z + r * K, K);
        own.conjugates -= label;
        if (p->has_free_intercept) own.leads += lead_of(p, rows.begin + r, z + r * K);
        /* It is the sum of the others, whose squares therefore add up to less than its own. */
        own.squares += 2 * label * per_cost(label, cost_of(p, rows.begin + r));
    }
    own.losses = class_losses(p, rows, z, z);
    if (p->loss.smooth) own.conjugates = code->softmax_conjugates(p, rows, alpha, z);
    *sums = (RowSums){sums->losses + scale * own.losses, sums->conjugates + scale * own.conjugates,
                      sums->product + scale * own.product, sums->squares + scale * own.squares,
                      sums->leads + scale * own.leads};
}

void tidy_duals(const Problem *p, int64_t i, const double *alpha, double factor, double *tidy) {
    BEST_CODE->tidy(p->n_outputs, label_of(p, i), cost_of(p, i), alpha, factor, tidy);
}

void step_classes(const Problem *p, int64_t i, const double *alpha, const double *z, double q,
                  double *next, double *work) {
    const double C = cost_of(p, i);
    q = at_least(q, 0x1p-900 / C); /* for a zero row; more curvature only shortens a step */
    if (p->loss.smooth)
        BEST_CODE->softmax_step(p->n_outputs, label_of(p, i), C, alpha, q, z, next, work);
    else
        crammer_singer_step(p->n_outputs, label_of(p, i), C, alpha, q, z, next);
    tidy_duals(p, i, next, 1, next);
}

double class_slack(const Problem *p, int64_t i, const double *alpha, const double *z) {
    int64_t label = label_of(p, i);
    double slack = p->loss.smooth || alpha[label] > 0 ? 0 : INFINITY;
    for (int64_t k = 0; slack > 0 && k < p->n_outputs; k++)
        if (k != label) slack = at_most(slack, z[label] - z[k] - 1);
    return slack;
}

double class_curvatures(const Problem *p, int64_t i, const double *alpha, double smoothing,
                        double *h) {
    const int64_t K = p->n_outputs, label = label_of(p, i);
    const double C = cost_of(p, i), least = 4 * UNIT * (double)K * C;
    for (int64_t k = 0; k < K; k++) h[k] = -alpha[k];
    h[label] += C;
    if (p->loss.smooth) return alpha[label] > 0 ? C : 0;
    double sum = 0;
    for (int64_t k = 0; k < K; k++)
        sum += h[k] = h[k] > (k == label ? least : 0) ? C / smoothing : 0;
    return sum > C / smoothing ? sum : 0;
}
