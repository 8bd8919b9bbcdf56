#include "io/web/page.hpp"

#include <fmt/format.h>

#include "io/draw/formats.hpp"
#include "io/formats/markup.hpp"

namespace metavox::web {

std::string page_start(std::string_view title, std::string_view sources, std::string_view head) {
  return fmt::format(
      R"(<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">)"
      R"(<meta http-equiv="Content-Security-Policy" content="default-src {}"><link rel="icon" href="data:,"><title>{}</title>{}<body>)"
      "\n",
      sources, escaped(title), head);
}

std::string figure_html(const draw::Drawing& drawing, std::string_view id, std::string_view caption) {
  return fmt::format(R"(<figure style="--points:{:.0f}">{}{}</figure>)", drawing.width, draw::svg_text(drawing, id),
                     caption.empty() ? "" : fmt::format("<figcaption>{}</figcaption>", caption));
}

}  // namespace metavox::web
