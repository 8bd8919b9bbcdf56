#include "io/formats/gzip.hpp"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zlib.h>

#include <array>
#include <vector>

#include "host/errors.hpp"
#include "kernels/cpu/threads.hpp"

namespace metavox {
namespace {

bool starts_as_gzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

/// Calls take(bytes) for each block of the content.
template <class Take>
void inflate_members(std::string_view packed, const std::string& name, Take take) {
  const auto pull = [&](std::span<char> room) {
    const std::size_t count = packed.copy(room.data(), room.size());
    packed.remove_prefix(count);
    return count;
  };
  Unpacker unpacker(pull, name);
  std::string block(1 << 18, '\0');
  while (const std::size_t count = unpacker.read(block)) take(std::string_view(block).substr(0, count));
}

/// A part that is not the last ends on a byte boundary without closing the stream, so that parts can be
/// strung together.
std::string deflated(std::string_view plain, int wrapper, bool last) {
  const std::size_t room = plain.size() + plain.size() / 64 + 1024;
  const auto packed = std::make_unique_for_overwrite<std::uint8_t[]>(room);
  const auto work = std::make_unique<isal_zstream>();
  isal_zstream& stream = *work;
  isal_deflate_stateless_init(&stream);
  stream.level = 0;  // Levels 1 and 2 hash the stream's address, so their bytes vary from run to run.
  stream.gzip_flag = wrapper;
  stream.flush = last ? NO_FLUSH : FULL_FLUSH;
  stream.end_of_stream = last ? 1 : 0;
  stream.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(plain.data()));  // It is only read.
  stream.avail_in = static_cast<std::uint32_t>(plain.size());
  stream.next_out = packed.get();
  stream.avail_out = static_cast<std::uint32_t>(room);
  if (isal_deflate_stateless(&stream) != COMP_OK) throw std::runtime_error("compression failed");
  return {reinterpret_cast<const char*>(packed.get()), stream.total_out};
}

struct PackedPart {
  std::string plain, packed;
  std::uint32_t crc = 0;
};

}  // namespace

Unpacker::Unpacker(Pull pull, std::string name) : pull_(std::move(pull)), name_(std::move(name)) {
  refill();
  if (!starts_as_gzip(waiting_)) return;
  state_ = std::make_shared<inflate_state>();
  start_member();
}

void Unpacker::refill() {
  const std::size_t kept = waiting_.size();
  std::ranges::copy(waiting_, buffer_.begin());
  waiting_ = {buffer_.data(), kept + pull_(std::span(buffer_).subspan(kept))};
}

bool Unpacker::start_member() {
  // The library needs a member's header in one piece.
  if (waiting_.size() < buffer_.size() / 2) refill();
  if (starts_as_gzip(waiting_)) {
    isal_inflate_init(state_.get());
    state_->crc_flag = ISAL_GZIP;
    return true;
  }
  // Tape archives pad with zeros. Anything else could be rows that would otherwise be lost.
  for (; !waiting_.empty(); waiting_ = {}, refill()) {
    if (waiting_.find_first_not_of('\0') != std::string::npos)
      throw InputError("{}: has other bytes after its gzip data", name_);
  }
  return false;
}

std::size_t Unpacker::read(std::span<char> out) {
  std::size_t done = 0;
  if (!state_) {
    done = waiting_.copy(out.data(), out.size());
    waiting_.remove_prefix(done);
    return done + pull_(out.subspan(done));
  }
  while (done < out.size() && (state_->block_state != ISAL_BLOCK_FINISH || start_member())) {
    if (waiting_.empty()) refill();
    const std::size_t offered = waiting_.size();
    const std::size_t room = std::min<std::size_t>(out.size() - done, 1 << 30);
    state_->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(waiting_.data()));  // It is only read.
    state_->avail_in = offered;
    state_->next_out = reinterpret_cast<std::uint8_t*>(out.data() + done);
    state_->avail_out = room;
    if (isal_inflate(state_.get()) != ISAL_DECOMP_OK) throw InputError("{}: its gzip data are damaged", name_);
    waiting_.remove_prefix(offered - state_->avail_in);
    done += room - state_->avail_out;
    if (offered == 0 && state_->avail_out > 0 && state_->block_state != ISAL_BLOCK_FINISH)
      throw InputError("{}: is truncated: its gzip data end early", name_);
  }
  return done;
}

std::string gunzip_if_packed(std::string bytes, const std::string& name, std::size_t limit) {
  if (!starts_as_gzip(bytes)) return bytes;
  // Real files shrink less than this. One that shrinks more is measured to its end before it is stored.
  const std::size_t stored_at_once = std::max<std::size_t>(16 * bytes.size(), 1 << 23);
  std::string content;
  content.reserve(std::min(stored_at_once, limit));
  std::size_t size = 0;
  inflate_members(bytes, name, [&](std::string_view block) {
    size += block.size();
    if (size > limit) throw InputError("{}: unpacks to more than the limit of {} MiB", name, limit >> 20);
    if (size <= stored_at_once) content += block;
  });
  if (size > stored_at_once) {
    content.clear();
    content.reserve(size);
    inflate_members(bytes, name, [&](std::string_view block) { content += block; });
  }
  return content;
}

std::string zlib_pack(std::string_view bytes) { return deflated(bytes, IGZIP_ZLIB, true); }

bool zlib_unpack(std::string_view packed, std::span<char> bytes) {
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  state->crc_flag = ISAL_ZLIB;
  state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(packed.data()));  // It is only read.
  state->avail_in = packed.size();
  state->next_out = reinterpret_cast<std::uint8_t*>(bytes.data());
  state->avail_out = bytes.size();
  return isal_inflate_stateless(state.get()) == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH &&
         state->avail_out == 0;
}

void write_gzip(const Path& path, std::size_t parts, const PartMaker& make, int threads) {
  OutputFile file(path);
  file.write({"\x1f\x8b\x08\0\0\0\0\0\0\x03", 10});  // RFC 1952: deflate, no name, no time.
  std::vector<PackedPart> wave(std::min<std::size_t>(parts, std::size_t{4} * threads));
  std::array<std::uint32_t, 2> trailer{};  // CRC and size, little-endian like every supported CPU.
  for (std::size_t first = 0; first < parts; first += wave.size()) {
    const std::size_t count = std::min(wave.size(), parts - first);
    parallel_for(threads, count, [&](std::size_t i, int) {
      make(first + i, wave[i].plain);
      wave[i].packed = deflated(wave[i].plain, IGZIP_DEFLATE, first + i + 1 == parts);
      wave[i].crc =
          crc32_gzip_refl(0, reinterpret_cast<const std::uint8_t*>(wave[i].plain.data()), wave[i].plain.size());
    });
    for (std::size_t i = 0; i < count; ++i) {
      file.write(wave[i].packed);
      trailer[0] = crc32_combine(trailer[0], wave[i].crc, static_cast<z_off_t>(wave[i].plain.size()));
      trailer[1] += wave[i].plain.size();
    }
  }
  file.write({reinterpret_cast<const char*>(trailer.data()), sizeof trailer});
  file.close();
}

}  // namespace metavox
