#pragma once
// The part of HDF5 that metavox uses, with handles that close themselves and failures that throw.

#include <hdf5.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace metavox::hdf5 {

struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws Error with the library's own account of its last failure.
[[noreturn]] void fail();

template <class Status>
Status check(Status status) {
  if (status < 0) fail();
  return status;
}

/// Stops the library from printing its errors, for this thread. Call it before anything else.
void silence();

class Handle {
 public:
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  [[nodiscard]] hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

template <class T>
hid_t type_of() {
  if constexpr (std::is_same_v<T, double>)
    return H5T_NATIVE_DOUBLE;
  else if constexpr (std::is_same_v<T, float>)
    return H5T_NATIVE_FLOAT;
  else if constexpr (std::is_same_v<T, std::int8_t>)
    return H5T_NATIVE_INT8;
  else if constexpr (std::is_same_v<T, std::uint8_t> || std::is_same_v<T, char>)
    return H5T_NATIVE_UINT8;
  else if constexpr (std::is_same_v<T, std::int32_t>)
    return H5T_NATIVE_INT32;
  else if constexpr (std::is_same_v<T, std::uint32_t>)
    return H5T_NATIVE_UINT32;
  else if constexpr (std::is_same_v<T, std::int64_t>)
    return H5T_NATIVE_INT64;
  else
    static_assert(sizeof(T) == 0, "no HDF5 type");
}

}  // namespace metavox::hdf5
