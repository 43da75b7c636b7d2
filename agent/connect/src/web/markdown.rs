//! HTML as Markdown, with links that lead somewhere by themselves.

use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};
use hwcode_core::{one_line, short_line};
use url::Url;

use super::rehearsal::affordable;

const UNSEEN: [&str; 10] =
    ["head", "script", "style", "template", "svg", "canvas", "iframe", "object", "select", "dialog"];
/// The converter recurses.
const DEEPEST_SHOWN: usize = 128;
/// It fills each row of a table up to the widest.
const MOST_CELLS: usize = 10_000_000;
/// Each relative link repeats it.
const LONGEST_BASE: usize = 500;

pub fn markdown(html: &str, address: &Url) -> Result<String, String> {
    affordable(html)?;
    let parser = HtmlToMarkdown::builder().scripting_enabled(false).build();
    let tree = parser.html_to_tree(html).map_err(|error| error.to_string())?;
    let first = |tag: &str| tree.root().find(|node| node.tag_name() == Some(tag));
    if has_too_many_cells(&tree.root()) {
        return Err("its tables have over ten million cells".into());
    }
    let base = first("base").and_then(|base| address.join(&base.attr("href")?).ok());
    let base = base.filter(|base| base.as_str().len() <= LONGEST_BASE).unwrap_or_else(|| address.clone());
    let title =
        first("title").and_then(|title| Some(short_line(&title.first_child()?.text()?, 200))).unwrap_or_default();
    let convert = |node: &Node, skipped: &[&str]| {
        converter(base.clone(), skipped).convert(node).map_err(|error| error.to_string())
    };
    // Menus often fill all of the first piece, so they go last.
    let body = match first("main").filter(|_| html.to_ascii_lowercase().matches("<main").count() == 1) {
        Some(main) => format!("{}\n\n{}", convert(&main, &[])?, convert(&tree.root(), &["main"])?).trim().to_owned(),
        None => convert(&tree.root(), &[])?,
    };
    Ok(if title.is_empty() { body } else { format!("Title: {title}\n\n{body}") })
}

/// A search result's title or excerpt, which may hold tags and entities.
pub fn plain(html: &str) -> String {
    fn gather(node: &Node, depth: usize, into: &mut String) {
        into.push_str(node.text().as_deref().unwrap_or_default());
        node.children().iter().filter(|_| depth < DEEPEST_SHOWN).for_each(|child| gather(&child, depth + 1, into));
    }
    let mut text = String::new();
    HtmlToMarkdown::new().html_to_tree(html).iter().for_each(|tree| gather(&tree.root(), 0, &mut text));
    text
}

fn converter(base: Url, skipped: &[&str]) -> HtmlToMarkdown {
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Omit(DEEPEST_SHOWN),
        ..Options::default()
    };
    let link = move |handlers: &dyn Handlers, element: &Element| -> Option<HandlerResult> {
        let node = element.node;
        let (mark, text, target) = match element.tag {
            "img" => ("!", short_line(&node.attr("alt")?, 200), node.attr("src")),
            _ => ("", handlers.walk_children_content(node, element.context), node.attr("href")),
        };
        let target = target.filter(|target| !target.starts_with('#') && !element.context.literal);
        let target = target.and_then(|target| base.join(&target).ok()).filter(|url| url.scheme().starts_with("http"));
        Some(match target.filter(|_| !text.trim().is_empty()) {
            Some(url) => {
                let (before, after) =
                    (&text[..usize::from(text.starts_with(' '))], if text.ends_with(' ') { " " } else { "" });
                let url = url.as_str().replace('(', "%28").replace(')', "%29").replace('\'', "%27");
                format!("{before}{mark}[{}]({url}){after}", one_line(&text)).into()
            }
            None => text.into(),
        })
    };
    HtmlToMarkdown::builder()
        .options(options)
        .skip_tags([&UNSEEN, skipped].concat())
        .add_handler(vec!["a", "img"], link)
        .build()
}

fn has_too_many_cells(page: &Node) -> bool {
    let (mut rows, mut widest) = (0, 0);
    let is_one_too_many = |node: &Node| {
        if node.tag_name() == Some("tr") {
            (rows, widest) = (rows + 1, node.children().len().max(widest));
        }
        rows * widest > MOST_CELLS
    };
    page.find(is_one_too_many).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(html: &str) -> Result<String, String> {
        markdown(html, &Url::parse("https://docs.example/guide/start").unwrap())
    }

    #[test]
    fn a_page_keeps_its_structure_and_loses_what_nobody_sees() {
        let page = of(concat!(
            "<title>A &amp; B</title><style>p{}</style><script>spy()</script><h1>Start<a href='#start'></a></h1>",
            "<p>See <a href='../api?v=2'>the <b>API</b></a>, <a href='javascript:x()'>this</a> and ",
            "<img src='a(1).png' alt='a chart'><img src='data:image/png;base64,AAAA' alt=''>.</p><ul><li>one<li>two</ul>",
            "<pre><code class='language-sh'>make <a href='/t'>all</a> &lt;x</code></pre>",
            "<table><tr><th>k<th>v<tr><td>a<td>1</table>",
        ));
        let expected = "Title: A & B\n\n# Start\n\nSee [the **API**](https://docs.example/api?v=2), this and \
                        ![a chart](https://docs.example/guide/a%281%29.png).\n\n- one\n- two\n\n```sh\nmake all <x\n```\n\n\
                        | k | v |\n| - | - |\n| a | 1 |";
        assert_eq!(page.unwrap(), expected);
    }

    #[test]
    fn the_main_part_comes_before_the_menus() {
        assert_eq!(of("<nav>Menu</nav><main><p>Text</p></main><footer>End</footer>").unwrap(), "Text\n\nMenu\n\nEnd");
    }

    #[test]
    fn depth_neither_overflows_the_stack_nor_takes_for_ever() {
        assert!(of(&format!("<p>top</p>{}", "<blockquote>".repeat(1500))).unwrap().starts_with("top"));
        for still_open in ["<div></x>", "<span/>", "<span><!--</span>-->"] {
            assert!(of(&still_open.repeat(200_000)).unwrap_err().contains("nested"), "{still_open}");
        }
        assert!(of(&"<p>a<br><div>b</div>".repeat(3000)).is_ok());
    }

    #[test]
    fn a_small_page_cannot_grow_into_a_huge_one() {
        let forgotten: String = (0..900).map(|number| format!("<b id={number}>")).collect();
        let long = format!("https://docs.example/{}/", "a".repeat(50_000));
        for opened in [forgotten, format!("<a href={long}>")] {
            assert!(of(&format!("<p>{opened}{}", "<p>x".repeat(50_000))).unwrap_err().contains("open"));
        }
        let table = format!("<table><tr>{}{}", "<th>".repeat(4_000), "<tr><td>".repeat(4_000));
        assert!(of(&table).unwrap_err().contains("cells"));
        assert_eq!(of(&format!("<base href={long}><a href=x>y</a>")).unwrap(), "[y](https://docs.example/guide/x)");
    }
}
