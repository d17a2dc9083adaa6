#include "profile.h"

#include "model/start.h"

Profile sample_profile(const Solve *s, Arena *arena, const ProfileTuning *tuning) {
    const Problem *p = s->problem;
    double stride = (double)p->n_rows / tuning->sampled_rows;
    Profile profile = {column_squares(s, count_of(at_most(stride, tuning->most_stride))),
                       .seen = reserve(arena, p->X.n_features, sizeof(double))};
    if (failed(s)) return profile;
    for (int64_t j = 0; j < p->X.n_features; j++) {
        profile.seen[profile.count] = profile.columns[j];
        profile.count += profile.columns[j] > 0;
    }
    for (int64_t k = 0; k < profile.count; k++) profile.total += profile.seen[k];
    return profile;
}

/* Until no column has more than this part of the total. */
static Levelling level_to(Profile profile, double part, double settled) {
    Levelling levelling = {INFINITY, 1};
    for (double last = INFINITY; levelling.share < settled * last;) {
        double level = part * levelling.share * profile.total, left = 0;
        for (int64_t k = 0; k < profile.count; k++) left += at_most(profile.seen[k], level);
        last = levelling.share;
        levelling = (Levelling){level, left / profile.total};
    }
    return levelling;
}

/* Many raw columns have a small part each. A finer levelling then leaves far less, whereas words
 * fall off gently. It has to leave most of the columns alone. */
Levelling level_columns(Profile profile, const ProfileTuning *tuning) {
    Levelling best = {INFINITY, 1};
    double coarser = INFINITY, part = tuning->heavy_part;
    for (; part >= tuning->least_part && (double)profile.count * part > 2; part /= 4) {
        Levelling finer = level_to(profile, part, at_most(tuning->settled, 0.99));
        if (finer.share < tuning->cliff * coarser) best = finer;
        coarser = finer.share;
    }
    return best;
}

double light_share(const Solve *s, const DualTuning *tuning) {
    const ProfileTuning *own = &tuning->proximal.profile;
    Arena arena = empty_arena(s->failure);
    double share = level_columns(sample_profile(s, &arena, own), own).share;
    release(arena);
    return share;
}
