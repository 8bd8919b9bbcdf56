# Builds metavox without root; docs/install.md has the commands.
name: metavox
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64=16
  - gxx_linux-64=16
  - cmake>=4.4
  - git
  - make
  - ninja
  - perl
  - graphviz
  - pkg-config
  - cli11
  - eigen
  - fmt
  - hdf5=*=nompi*
  - icu
  - isa-l
  - libboost-devel
  - libhwy
  - liblbfgs
  - libzip
  - nlohmann_json
  - openmpi
  - openssl
  - pango
  - glib
  - expat
  - pugixml
  - qhull
  - tomlplusplus
  - zlib
