# Finds libgpx where it is installed, or else through subprojects/gpx.wrap.
project('consumer', 'c')

executable('main', 'main.c', dependencies: dependency('gpx', version: '>=1.0'))
