# This file is optional, and these are the defaults.
targetDir: .
packageDirs:
  - osm-pkgs
