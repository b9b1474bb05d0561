"""The bundled styles: a YAML file of choices each, and their numbers in models/."""
