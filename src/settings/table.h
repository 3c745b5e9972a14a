/* The one table of settings. It drives files, setters, listings and the manual's reference. */
#ifndef SETTINGS_TABLE_H
#define SETTINGS_TABLE_H

#include "settings/settings.h"

enum setting_type {
    TYPE_GROUP,    /* Its members are stored in the settings themselves. */
    TYPE_SIDE,     /* struct side */
    TYPE_REGIONS,  /* The list of them. */
    TYPE_REGION,   /* struct region */
    TYPE_FIELD,    /* struct field */
    TYPE_FLAG,     /* bool */
    TYPE_WORD,     /* An enumeration. */
    TYPE_NUMBER,   /* double */
    TYPE_INTEGER,  /* int */
    TYPE_COUNT,    /* int64_t */
    TYPE_SIZE,     /* int[3], and the grid's dimensions */
    TYPE_BLOCK,    /* int[3] */
    TYPE_INTERVAL, /* double[2], rising */
    TYPE_RANGE,    /* double[2], and its field's `has_range` */
    TYPE_NAME,     /* char *, folded like a word */
    TYPE_TEXT,     /* char * */
    TYPE_INPUT,    /* char *, a path from the file that names it */
    TYPE_OUTPUT,   /* char *, a path from the working directory */
    TYPE_OUTPUTS,  /* struct names */
    TYPE_PROBES
};

enum {
    ABOVE_LEAST = 1,   /* The range leaves `least` itself out. */
    ALLOWS_TIME = 2,   /* The field may use t. */
    SHOWN_IF_GIVEN = 4 /* Giving the default does not mean the same as leaving the key out. */
};

/* The origin of a member that is not told apart from its group. */
#define NO_ORIGIN ((size_t)-1)

struct setting {
    const char *name;
    enum setting_type type;
    size_t offset, origin; /* From the structure that holds the key. */
    unsigned changes;      /* CHANGED_ bits. */
    const char *fallback;  /* The default, as a setter takes it; NULL if there is none. */
    const char *help;
    double least, most; /* Of numbers; no bound if both are 0. */
    unsigned flags;
    const char *const *words;      /* Ends with NULL. */
    const struct setting *members; /* Ends with a NULL name. */
};

extern const struct setting root_setting, region_setting;
extern const struct setting side_members[], file_members[];

/* One key of one set of settings. */
struct target {
    const struct setting *setting;
    void *base;
    char key[sizeof((struct origin *)0)->key];
};

static inline void *target_value(const struct target *target) {
    return (char *)target->base + target->setting->offset;
}

/* NULL if it keeps none. */
static inline struct origin *target_origin(const struct target *target) {
    const size_t offset = target->setting->origin;
    return offset == NO_ORIGIN ? NULL : (struct origin *)((char *)target->base + offset);
}

/* A target only writes through the functions of assign.h, which take writable settings. */
struct target target_root(const struct settings *settings);
struct target target_member(const struct target *parent, const struct setting *member);
struct target target_region(const struct region *region, int index);

/* The member of that name, whatever its case; or NULL. */
const struct setting *find_member(const struct setting *parent, const char *name, size_t length);

/* Whether a side of this type has a use for one of `side_members`. */
bool side_uses(enum side_type type, const struct setting *member);

#endif
