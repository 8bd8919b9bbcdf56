# Builds metavox without root; docs/install.md has the commands.
name: metavox
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc_linux-64=13
  - gxx_linux-64=13
  - cmake
  - git
  - make
  - ninja
  - perl
  - graphviz
  - pkg-config
  - cli11=2.4
  - eigen=3.4
  - fmt=10
  - hdf5=1.14.*=nompi*
  - icu
  - isa-l
  - libboost-devel
  - libhwy=1.1
  - liblbfgs
  - libzip
  - nlohmann_json
  - openmpi
  - openssl
  - pango
  - expat
  - pugixml
  - qhull
  - tomlplusplus
  - zlib
