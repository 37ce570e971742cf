"""The name of a template says what it is for."""

YAML_SUFFIX = ".yaml.j2"  # it gives YAML, with a slot for each value
PATCHES = "patches/"  # it patches every JobSet
OBJECTS = "objects/"  # it makes further objects for every job
