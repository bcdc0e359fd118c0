#include "base/profile.h"

#include <stdlib.h>

#include "base/error.h"

const ProfiledStatement backward_work, shared_work;

/* The system supplies only those pages of the sites that are touched. */
Profile *profile_start(void) {
    static const ProfiledStatement no_statement;
    Profile *profile = calloc(1, sizeof *profile);
    if (!profile)
        fail("out of memory");
    profile->sites[0].statement = &no_statement;
    profile->count = 1;
    profile->current = profile->sites;
    return runtime()->profile = profile;
}

void profile_tick(Profile *profile, uint64_t nanoseconds) {
    ProfileSite *site = profile->current;
    site->nanoseconds += nanoseconds;
}

static ProfileSite *find_child(const ProfileSite *parent, const ProfiledStatement *statement) {
    ProfileSite *child = parent->first_child;
    while (child && child->statement != statement)
        child = child->next_sibling;
    return child;
}

/* The site, or one above it, at which that statement is in progress already. */
static ProfileSite *find_recursion(ProfileSite *site, const ProfiledStatement *statement) {
    while (site && site->statement != statement)
        site = statement->at ? site->parent : NULL;
    return site;
}

static ProfileSite *add_child(Profile *profile, ProfileSite *parent,
                              const ProfiledStatement *statement) {
    if (profile->count == MAX_PROFILE_SITES)
        return parent;
    ProfileSite *child = &profile->sites[profile->count];
    child->statement = statement;
    child->parent = parent;
    child->next_sibling = parent->first_child;
    profile->count++;
    return parent->first_child = child;
}

static NO_INLINE ProfileSite *site_for(Profile *profile, ProfileSite *from,
                                       const ProfiledStatement *statement) {
    ProfileSite *site = find_child(from, statement);
    if (site || (site = find_recursion(from, statement)))
        return site;
    if (profile->count >= MAX_PROFILE_SITES / 2 && statement->at && from != profile->sites)
        return site_for(profile, profile->sites, statement);
    return add_child(profile, from, statement);
}

/* The cache is direct-mapped, by Fibonacci hashing. */
void profile_enter(ProfileSite *from, const ProfiledStatement *statement) {
    Profile *profile = runtime()->profile;
    uint64_t key = ((uint64_t)(uintptr_t)from << 16) + (uintptr_t)statement;
    size_t slot = key * 0x9e3779b97f4a7c15 >> (64 - PROFILE_CACHE_BITS);
    if (profile->cache[slot].from != from || profile->cache[slot].to->statement != statement) {
        profile->cache[slot].from = from;
        profile->cache[slot].to = site_for(profile, from, statement);
    }
    profile_resume(profile->cache[slot].to);
}

void profile_share_out(const ProfileShare *shares, size_t count) {
    ProfileSite *shared = profile_site();
    if (shared->statement != &shared_work) /* there was no room for one */
        return;
    uint64_t time = atomic_exchange(&shared->nanoseconds, 0), cost = 0;
    for (size_t i = 0; i < count; i++)
        cost += shares[i].cost;
    for (size_t i = 0; i < count && cost > 0; i++) {
        uint64_t part = time * shares[i].cost / cost;
        shares[i].site->nanoseconds += part;
        time -= part;
        cost -= shares[i].cost;
    }
}
