/* profile.h: where a program's time goes, as a calling context tree.
 *
 * A site is a statement, as reached through the statements around it and the calls that led there.
 * The program's thread only says which site is at work. Another thread, which the library does not
 * provide, samples that with profile_tick().
 *
 * Work that is put off, as lazy arrays and backward passes are, remembers its site and is charged
 * there. A recursive call goes back to the site of its first level, so the tree stays small. */
#ifndef TWILL_BASE_PROFILE_H
#define TWILL_BASE_PROFILE_H

#include "base/runtime.h"

/* All that it points at must last as long as the profile. */
typedef struct {
    const struct Span *at;
    const char *function;           /* NULL at a top level */
    const struct Span *function_at; /* likewise */
} ProfiledStatement;

typedef struct ProfileSite {
    const ProfiledStatement *statement; /* its `at` is NULL at the root, and for the two below */
    struct ProfileSite *parent, *first_child, *next_sibling;
    _Atomic uint64_t nanoseconds; /* without its children's */
} ProfileSite;

/* These mark a child that holds the derivatives of its parent's operations, and one that holds
 * time which has yet to be shared out. */
extern const ProfiledStatement backward_work, shared_work;

/* Once half the sites are taken, new ones hang from the root, and so lose their callers. */
enum { MAX_PROFILE_SITES = 1 << 20, PROFILE_CACHE_BITS = 12 };

typedef struct Profile {
    ProfileSite *_Atomic current;
    struct {
        ProfileSite *from, *to;
    } cache[1 << PROFILE_CACHE_BITS];
    atomic_size_t count; /* any thread may read that many sites, but for their children */
    ProfileSite sites[MAX_PROFILE_SITES];
} Profile;

/* For the rest of the runtime's life, and before it runs any code. */
Profile *profile_start(void);

/* Charges the site that is at work. It is safe in any thread. */
void profile_tick(Profile *profile, uint64_t nanoseconds);

static inline bool is_profiling(void) {
    return UNLIKELY(runtime()->profile);
}

/* NULL when there is no profile. */
static inline ProfileSite *profile_site(void) {
    return is_profiling() ? atomic_load_explicit(&runtime()->profile->current, memory_order_relaxed)
                          : NULL;
}

/* Makes a site that profile_site() gave the one at work. */
static inline void profile_resume(ProfileSite *site) {
    if (UNLIKELY(site))
        atomic_store_explicit(&runtime()->profile->current, site, memory_order_release);
}

/* The rest need a profile. */

/* Moves to the statement, as reached from that site. */
void profile_enter(ProfileSite *from, const ProfiledStatement *statement);

typedef struct {
    ProfileSite *site;
    size_t cost;
} ProfileShare;

/* Divides the time of the site at work, which is one for shared_work, in proportion to the costs.
 */
void profile_share_out(const ProfileShare *shares, size_t count);

#endif
