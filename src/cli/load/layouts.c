#include "layouts.h"

#include "src/base/text.h"

/* Each is named by its time, under plugins/profile. Keras puts that under "train". */
struct error *list_profiles(const char *folder, struct path_list *profiles)
{
    static const char *const ways[] = {"plugins/profile", "train/plugins/profile",
                                       "../plugins/profile", "../../plugins/profile"};
    for (size_t i = 0; i < COUNT_OF(ways) && !profiles->paths.count; i++) {
        OWNED char *parent = format_string("%s/%s", folder, ways[i]);
        OWNED char *plugins = format_string("%s/..", parent);
        bool is_inside =
            ways[i][0] != '.' || is_same_file(folder, parent) || is_same_file(folder, plugins);
        CLEANUP(path_list_deinit) struct path_list entries = {0};
        if (is_inside && is_folder(parent))
            TRY(list_folder(parent, &entries));
        ARRAY_EACH (entry, &entries.paths)
            if (is_folder(*entry))
                *ARRAY_PUSH(&profiles->paths) = copy_string(*entry);
    }
    return NULL;
}
