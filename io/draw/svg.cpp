#include <fmt/format.h>

#include <array>
#include <cmath>
#include <map>

#include "io/draw/formats.hpp"
#include "io/formats/markup.hpp"

namespace metavox::draw {
namespace {

class SvgWriter {
 public:
  explicit SvgWriter(std::string_view id) : id_(id) {}

  std::string write(const Drawing& drawing) && {
    count_uses(drawing);
    put(R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{0:.1f}pt" )"
        R"(height="{1:.1f}pt" viewBox="0 0 {0:.1f} {1:.1f}" font-family="Helvetica,Arial,'Liberation Sans',sans-serif" )"
        R"(stroke-linecap="round" stroke-linejoin="round" fill-rule="evenodd">)",
        drawing.width, drawing.height);
    add_marks(drawing);
    return std::move(out_ += "</svg>\n");
  }

 private:
  template <class... Values>
  void put(fmt::format_string<Values...> format, Values&&... values) {
    out_ += fmt::format(format, std::forward<Values>(values)...);
  }

  static long tenths(double value) { return std::lround(value * 10); }

  /// A site has millions of these, and integers print several times faster than floats.
  void add_tenths(long value) {
    if (value < 0) out_ += '-';
    const fmt::format_int whole(std::abs(value) / 10);
    out_.append(whole.data(), whole.size());
    if (value % 10 != 0) (out_ += '.') += static_cast<char>('0' + std::abs(value) % 10);
  }

  void add_length(std::string_view name, double value) {
    ((out_ += ' ') += name) += "=\"";
    add_tenths(tenths(value));
    out_ += '"';
  }

  void add_paint(std::string_view name, Colour colour) {
    if (colour.a == 0) return put(R"( {}="none")", name);
    put(R"( {}="#{:06x}")", name, colour.r << 16 | colour.g << 8 | colour.b);
    if (colour.a < 255) put(R"( {}-opacity="{:.2f}")", name, colour.a / 255.0);
  }

  void end_shape(Colour fill, const Pen& pen) {
    add_paint("fill", fill);
    if (pen.colour.a > 0) {
      add_paint("stroke", pen.colour);
      put(R"( stroke-width="{:.3g}"{})", pen.width, pen.is_dashed ? R"( stroke-dasharray="3 2.5")" : "");
    }
    out_ += "/>";
  }

  void add(const Shape& shape) {
    out_ += R"(<path d=")";
    for (const Line& line : shape.lines) {
      std::array<long, 2> last{};
      for (std::size_t i = 0; i < line.size(); ++i) {
        const std::array here{tenths(line[i].x), tenths(line[i].y)};
        out_ += i == 0 ? 'M' : i == 1 ? 'l' : ' ';
        add_tenths(here[0] - last[0]);
        out_ += ' ';
        add_tenths(here[1] - last[1]);
        last = here;
      }
      if (line.size() == 1) out_ += "h0";
      if (line.size() > 1 && shape.fill.a > 0) out_ += 'z';
    }
    out_ += '"';
    end_shape(shape.fill, shape.pen);
  }

  void add(const Disc& disc) {
    out_ += "<circle";
    add_length("cx", disc.centre.x);
    add_length("cy", disc.centre.y);
    add_length("r", disc.radius);
    end_shape(disc.fill, disc.pen);
  }

  void add(const Text& text) {
    const Font& font = text.font;
    out_ += "<text";
    add_length("x", text.at.x);
    add_length("y", text.at.y);
    add_length("font-size", font.size);
    add_paint("fill", font.colour);
    if (font.anchor != Anchor::start) put(R"( text-anchor="{}")", font.anchor == Anchor::end ? "end" : "middle");
    if (font.is_bold) out_ += R"( font-weight="bold")";
    if (font.runs_up) put(R"_( transform="rotate(-90 {:.1f} {:.1f})")_", text.at.x, text.at.y);
    if (font.has_halo) out_ += R"( stroke="#fff" stroke-width="1.8" paint-order="stroke")";
    put(">{}</text>", escaped(text.text));
  }

  void add(const Picture& picture) {
    const Rect& place = picture.place;
    put(R"(<image x="{:.2f}" y="{:.2f}" width="{:.2f}" height="{:.2f}" preserveAspectRatio="none"{} )"
        R"(xlink:href="data:image/png;base64,{}"/>)",
        place.x, place.y, place.width, place.height,
        picture.is_smooth ? "" : R"( image-rendering="optimizeSpeed" style="image-rendering:pixelated")",
        base64(png_bytes(picture.pixels)));
  }

  void add(const Inset& inset) {
    if (!inset.link.empty()) put(R"(<a xlink:href="{}">)", escaped(inset.link));
    put(R"_(<g transform="translate({:.2f} {:.2f}) scale({:.5g})">)_", inset.offset.x, inset.offset.y, inset.scale);
    if (!inset.tip.empty()) put("<title>{}</title>", escaped(inset.tip));
    if (!inset.file.empty()) {
      put(R"(<image width="{:.1f}" height="{:.1f}" xlink:href="{}"/>)", inset.drawing->width, inset.drawing->height,
          escaped(inset.file));
    } else if (uses_[inset.drawing.get()] == 1) {
      add_marks(*inset.drawing);
    } else if (const auto [entry, is_new] = numbers_.try_emplace(inset.drawing.get(), numbers_.size()); is_new) {
      put(R"(<g id="{}-{}">)", id_, entry->second);
      add_marks(*inset.drawing);
      out_ += "</g>";
    } else {
      put(R"(<use xlink:href="#{}-{}"/>)", id_, entry->second);
    }
    out_ += inset.link.empty() ? "</g>\n" : "</g></a>\n";
  }

  void add_marks(const Drawing& drawing) {
    for (const auto& mark : drawing.marks) std::visit([&](const auto& own) { add(own); }, mark);
  }

  void count_uses(const Drawing& drawing) {
    for (const auto& mark : drawing.marks) {
      const Inset* inset = std::get_if<Inset>(&mark);
      if (inset != nullptr && ++uses_[inset->drawing.get()] == 1) count_uses(*inset->drawing);
    }
  }

  std::string_view id_;
  std::string out_;
  std::map<const Drawing*, std::size_t> uses_, numbers_;
};

}  // namespace

std::string svg_text(const Drawing& drawing, std::string_view id) { return SvgWriter(id).write(drawing); }

}  // namespace metavox::draw
