subdir('osm')
subdir('salt')
subdir('services')
