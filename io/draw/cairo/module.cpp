#include "io/draw/cairo/module.hpp"

#include <cairo-pdf.h>
#include <pango/pangocairo.h>

#include <algorithm>
#include <bit>
#include <numbers>
#include <stdexcept>

namespace metavox::draw {
namespace {

template <class T, auto release>
using Owned = std::unique_ptr<T, decltype([](T* own) { release(own); })>;
using Surface = Owned<cairo_surface_t, cairo_surface_destroy>;

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS) throw std::runtime_error(std::string("Cairo: ") + cairo_status_to_string(status));
}

class Painter {
 public:
  Painter(cairo_surface_t* surface, double scale) : owner_(cairo_create(surface)) {
    const Owned<cairo_font_options_t, cairo_font_options_destroy> options(cairo_font_options_create());
    cairo_font_options_set_hint_style(options.get(), CAIRO_HINT_STYLE_NONE);
    cairo_font_options_set_hint_metrics(options.get(), CAIRO_HINT_METRICS_OFF);
    cairo_font_options_set_antialias(options.get(), CAIRO_ANTIALIAS_GRAY);
    cairo_set_font_options(cairo_, options.get());
    cairo_scale(cairo_, scale, scale);
    cairo_set_line_cap(cairo_, CAIRO_LINE_CAP_ROUND);
    cairo_set_line_join(cairo_, CAIRO_LINE_JOIN_ROUND);
    cairo_set_fill_rule(cairo_, CAIRO_FILL_RULE_EVEN_ODD);
    pango_context_set_round_glyph_positions(pango_layout_get_context(layout_.get()), FALSE);
  }

  void paint(const Drawing& drawing) {
    for (const auto& mark : drawing.marks) std::visit([&](const auto& own) { add(own); }, mark);
    check(cairo_status(cairo_));
  }

 private:
  void use(Colour own) { cairo_set_source_rgba(cairo_, own.r / 255.0, own.g / 255.0, own.b / 255.0, own.a / 255.0); }

  void end_shape(Colour fill, const Pen& pen) {
    constexpr double dashes[]{3, 2.5};
    use(fill);
    if (fill.a > 0) cairo_fill_preserve(cairo_);
    use(pen.colour);
    cairo_set_line_width(cairo_, pen.width);
    cairo_set_dash(cairo_, dashes, pen.is_dashed ? 2 : 0, 0);
    pen.colour.a > 0 ? cairo_stroke(cairo_) : cairo_new_path(cairo_);
  }

  void add(const Shape& shape) {
    for (const Line& line : shape.lines) {
      cairo_new_sub_path(cairo_);
      for (const Point& point : line) cairo_line_to(cairo_, point.x, point.y);
      if (line.size() == 1 || shape.fill.a > 0) cairo_close_path(cairo_);
    }
    end_shape(shape.fill, shape.pen);
  }

  void add(const Disc& disc) {
    cairo_arc(cairo_, disc.centre.x, disc.centre.y, disc.radius, 0, 2 * std::numbers::pi);
    end_shape(disc.fill, disc.pen);
  }

  void add(const Text& text) {
    const Font& font = text.font;
    const Owned<PangoFontDescription, pango_font_description_free> face(pango_font_description_new());
    pango_font_description_set_family(face.get(), "Liberation Sans,Arial,Helvetica,sans-serif");
    pango_font_description_set_absolute_size(face.get(), font.size * PANGO_SCALE);
    pango_font_description_set_weight(face.get(), font.is_bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
    pango_layout_set_font_description(layout_.get(), face.get());
    pango_layout_set_text(layout_.get(), text.text.data(), static_cast<int>(text.text.size()));
    cairo_save(cairo_);
    cairo_translate(cairo_, text.at.x, text.at.y);
    if (font.runs_up) cairo_rotate(cairo_, -std::numbers::pi / 2);
    pango_cairo_update_layout(cairo_, layout_.get());
    PangoLayoutLine* line = pango_layout_get_line_readonly(layout_.get(), 0);
    PangoRectangle extent{};
    pango_layout_line_get_extents(line, nullptr, &extent);
    const double start = -0.5 * static_cast<int>(font.anchor) * extent.width / PANGO_SCALE;
    if (font.has_halo) {
      cairo_move_to(cairo_, start, 0);
      pango_cairo_layout_line_path(cairo_, line);
      end_shape(none, {white, 1.8});
    }
    use(font.colour);
    cairo_move_to(cairo_, start, 0);
    pango_cairo_show_layout_line(cairo_, line);
    cairo_new_path(cairo_);
    cairo_restore(cairo_);
  }

  void add(const Picture& picture) {
    const Pixels& pixels = picture.pixels;
    const Surface source(cairo_image_surface_create(CAIRO_FORMAT_ARGB32, pixels.width, pixels.height));
    check(cairo_surface_status(source.get()));
    std::ranges::transform(pixels.values, reinterpret_cast<std::uint32_t*>(cairo_image_surface_get_data(source.get())),
                           [](Colour own) {
                             const auto weighted = [&](unsigned value) { return (value * own.a + 127) / 255; };
                             return own.a << 24U | weighted(own.r) << 16 | weighted(own.g) << 8 | weighted(own.b);
                           });
    cairo_surface_mark_dirty(source.get());
    cairo_save(cairo_);
    cairo_translate(cairo_, picture.place.x, picture.place.y);
    cairo_scale(cairo_, picture.place.width / pixels.width, picture.place.height / pixels.height);
    cairo_set_source_surface(cairo_, source.get(), 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cairo_),
                             picture.is_smooth ? CAIRO_FILTER_BILINEAR : CAIRO_FILTER_NEAREST);
    cairo_paint(cairo_);
    cairo_restore(cairo_);
  }

  void add(const Inset& inset) {
    cairo_save(cairo_);
    cairo_translate(cairo_, inset.offset.x, inset.offset.y);
    cairo_scale(cairo_, inset.scale, inset.scale);
    paint(*inset.drawing);
    cairo_restore(cairo_);
  }

  Owned<cairo_t, cairo_destroy> owner_;
  cairo_t* cairo_ = owner_.get();
  Owned<PangoLayout, g_object_unref> layout_{pango_cairo_create_layout(cairo_)};
};

void paint(const Drawing& drawing, double pixels_per_point, Pixels& pixels) {
  std::ranges::fill(pixels.values, white);
  const Surface surface(cairo_image_surface_create_for_data(reinterpret_cast<unsigned char*>(pixels.values.data()),
                                                            CAIRO_FORMAT_ARGB32, pixels.width, pixels.height,
                                                            4 * pixels.width));
  Painter(surface.get(), pixels_per_point).paint(drawing);
  cairo_surface_flush(surface.get());
  static_assert(std::endian::native == std::endian::little);
  for (Colour& own : pixels.values) own = {own.b, own.g, own.r, own.a};
}

std::string pdf(const Drawing& drawing) {
  std::string bytes;
  const auto append = [](void* to, const unsigned char* data, unsigned size) {
    static_cast<std::string*>(to)->append(reinterpret_cast<const char*>(data), size);
    return CAIRO_STATUS_SUCCESS;
  };
  const Surface surface(cairo_pdf_surface_create_for_stream(append, &bytes, drawing.width, drawing.height));
  Painter(surface.get(), 1).paint(drawing);
  cairo_surface_finish(surface.get());
  check(cairo_surface_status(surface.get()));
  return bytes;
}

}  // namespace
}  // namespace metavox::draw

const metavox::draw::CairoModule* metavox_cairo_module(int version) {
  static constexpr metavox::draw::CairoModule module{metavox::draw::paint, metavox::draw::pdf};
  return version == metavox::draw::cairo_module_version ? &module : nullptr;
}
