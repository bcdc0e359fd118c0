#include "base/os/access.h"

#include <endian.h>
#include <errno.h>
#include <limits.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char ACL[] = "system.posix_acl_access";

/* That attribute is a version number and then these, in little-endian order. */
typedef struct {
    uint16_t tag, rights;
    uint32_t id;
} AclEntry;

enum { ACL_HEADER_BYTES = 4, ACL_OWNING_GROUP = 0x04, BITS_PER_CLASS = 3 };

typedef struct {
    int descriptor;
    const char *old_path;
    mode_t most_group_rights; /* in the lowest bits, as an ACL has them */
} Heir;

static void limit_owning_group(char *acl, size_t length, mode_t most_rights) {
    for (size_t at = ACL_HEADER_BYTES; at + sizeof(AclEntry) <= length; at += sizeof(AclEntry)) {
        AclEntry *entry = (AclEntry *)(acl + at);
        if (le16toh(entry->tag) == ACL_OWNING_GROUP)
            entry->rights &= htole16((uint16_t)most_rights);
    }
}

static bool copy_attribute(const Heir *heir, const char *name) {
    char *value = scratch(XATTR_SIZE_MAX, 1);
    ssize_t length = getxattr(heir->old_path, name, value, XATTR_SIZE_MAX);
    if (length < 0)
        return false;
    if (strcmp(name, ACL) == 0)
        limit_owning_group(value, (size_t)length, heir->most_group_rights);
    return fsetxattr(heir->descriptor, name, value, (size_t)length, 0) == 0;
}

/* ACLs of every kind are "system" attributes, and must carry over. Notes and labels do if they may.
 * The rest, such as capabilities and signatures, belong to the old contents. */
static bool copy_attributes(const Heir *heir) {
    char *names = scratch(XATTR_LIST_MAX, 1);
    ssize_t length = listxattr(heir->old_path, names, XATTR_LIST_MAX);
    if (length < 0)
        return errno == ENOTSUP;
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        Chars chars = chars_of(name);
        if (chars_start_with(chars, chars_of("system.")) && !copy_attribute(heir, name))
            return false;
        if (chars_start_with(chars, chars_of("user.")) || chars_are(chars, "security.selinux"))
            copy_attribute(heir, name);
    }
    return true;
}

bool inherit_access(const File *file, const char *path, const struct stat *old) {
    int descriptor = file->descriptor;
    bool same_owner = fchown(descriptor, old->st_uid, (gid_t)-1) == 0;
    bool same_group = fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    Heir heir = {.descriptor = descriptor,
                 .old_path = path,
                 .most_group_rights = same_group ? S_IRWXO : old->st_mode & S_IRWXO};
    mode_t kept = S_ISVTX | S_IRWXU | S_IRWXO | heir.most_group_rights << BITS_PER_CLASS |
                  (same_owner ? S_ISUID : 0) | (same_group ? S_ISGID : 0);

    /* The folder may have given the new file an ACL that the old one lacks. */
    fremovexattr(descriptor, ACL);
    /* A file system that has no modes, such as FAT, refuses with EPERM. */
    return (fchmod(descriptor, old->st_mode & kept) == 0 || errno == EPERM) &&
           copy_attributes(&heir);
}
