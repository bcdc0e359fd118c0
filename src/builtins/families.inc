/* One line, FAMILY(name), for each array name_builtins. In alphabetical order. */
