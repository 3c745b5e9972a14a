#include "settings/unknown.h"

#include <string.h>

#include "base/text.h"

/* Names that other programs and textbooks use, which spelling alone would not lead to ours. */
static const char *const customary[][2] = {{"nx", "size"},
                                           {"ny", "size"},
                                           {"nz", "size"},
                                           {"n", "size"},
                                           {"shape", "size"},
                                           {"mesh", "grid"},
                                           {"domain", "grid"},
                                           {"bc", "boundary"},
                                           {"rhs", "source"},
                                           {"f", "source"},
                                           {"k", "conductivity"},
                                           {"diffusivity", "conductivity"},
                                           {"permittivity", "conductivity"},
                                           {"left", "x_min"},
                                           {"right", "x_max"},
                                           {"bottom", "y_min"},
                                           {"top", "y_max"},
                                           {"h", "transfer"},
                                           {"omega", "weight"},
                                           {"damping", "weight"},
                                           {"eps", "tolerance"},
                                           {"epsilon", "tolerance"},
                                           {"dt", "step"},
                                           {"t_end", "end"},
                                           {"path", "file"}};

static struct guess guess_among(const struct setting *parent, const char *name, size_t length) {
    struct guess guess = {.typed = name, .length = length};
    for (size_t i = 0; i < sizeof customary / sizeof *customary; i++)
        if (same_word(name, length, customary[i][0]))
            guess = (struct guess){.typed = customary[i][1], .length = strlen(customary[i][1])};
    for (const struct setting *member = parent->members; member && member->name; member++)
        guess_offer(&guess, member->name);
    return guess;
}

/* The closest key anywhere, since a right key in a wrong group is a common slip; or "". */
static struct phrase nearest_key(const struct target *parent, const char *name, size_t length) {
    struct guess best = guess_among(parent->setting, name, length);
    const char *group = parent->key;
    const struct guess top = guess_among(&root_setting, name, length);
    if (top.best && top.distance == 0 && !(best.best && best.distance <= 1)) {
        best = top;
        group = "";
    }
    for (const struct setting *other = root_setting.members; other->name; other++) {
        const struct guess guess = guess_among(other, name, length);
        const bool closer = best.best ? guess.distance + 1 < best.distance : guess.distance <= 2;
        if (other->type == TYPE_GROUP && guess.best && closer) {
            best = guess;
            group = other->name;
        }
    }
    struct phrase key = {""};
    if (best.best)
        snprintf(key.text, sizeof key.text, "%s%s%s", group, *group ? "." : "", best.best);
    return key;
}

bool refuse_unknown_key(const struct target *parent, const char *name, size_t length,
                        struct location location, struct error *error) {
    const struct phrase nearest = nearest_key(parent, name, length);
    char members[256] = "";
    for (const struct setting *member = parent->setting->members; member && member->name; member++)
        snprintf(members + strlen(members), sizeof members - strlen(members), "%s%s",
                 *members ? ", " : "", member->name);
    if (!*members)
        error_set(error, POISSON_ERROR_INPUT, "unknown key; set `%s` as a whole", parent->key);
    else if (*nearest.text)
        error_set(error, POISSON_ERROR_INPUT, "unknown key; did you mean `%s`?", nearest.text);
    else
        error_set(error, POISSON_ERROR_INPUT, "unknown key; the keys here are %s", members);
    error_prefix(error, "%s%s%s: ", parent->key, *parent->key ? "." : "",
                 excerpt(name, length).text);
    origin_prefix(error, &(struct origin){.place = location.place, .line = location.line});
    return false;
}
