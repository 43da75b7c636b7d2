//! How far the user means a rule to reach. It stays in its project unless their words name all projects.

use crate::terms;

const PREPOSITIONS: [&str; 6] = ["for", "in", "on", "to", "with", "across"];
const QUANTIFIERS: [&str; 7] = ["all", "every", "any", "each", "across", "whatever", "whichever"];
/// What may stand between those and the noun: "all *of my other* projects".
const BETWEEN: [&str; 8] = ["of", "my", "our", "the", "other", "future", "single", "new"];
const LEAD_INS: [&str; 8] = ["please", "remember", "this", "that", "and", "from", "now", "always"];
const NOUNS: [&str; 5] = ["project", "repo", "repository", "repositorie", "codebase"];
/// In simplified characters, to which the words are brought first.
const CHINESE_QUANTIFIERS: [&str; 8] = ["所有", "全部", "任何", "每个", "每一个", "各个", "哪个", "跨"];
const CHINESE_NOUNS: [&str; 4] = ["项目", "专案", "仓库", "工程"];
const HERE: &str =
    "this project|this repo|this repository|this codebase|here|这个项目|本项目|这个专案|本专案|这个仓库|这里";
/// What may be about the person, and so hold anywhere, or may not.
const PERSONAL: &str = "i prefer|i like|i always|call me|my name|reply in|answer in|answer me|talk to me|everywhere|\
    globally|我喜欢|我习惯|我偏好|叫我|回答我|中文回|英文回|全局";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    Project,
    Everywhere,
    InDoubt,
}

impl Reach {
    pub fn of(said: &str) -> Reach {
        let text = terms::simplified(&terms::plain(said));
        let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let is_here = terms::has_phrase(&text, HERE);
        match in_english(&words).or_else(|| in_chinese(&text)) {
            Some(Reach::Everywhere) if is_here => Reach::InDoubt,
            Some(reach) => reach,
            None if !is_here && terms::has_phrase(&text, PERSONAL) => Reach::InDoubt,
            None => Reach::Project,
        }
    }
}

fn in_english(words: &[&str]) -> Option<Reach> {
    (0..words.len()).filter(|at| QUANTIFIERS.contains(&words[*at])).find_map(|at| {
        let noun = (at + 1..words.len()).find(|at| !BETWEEN.contains(&words[*at]))?;
        NOUNS.contains(&words[noun].trim_end_matches('s')).then_some(())?;
        let before = &words[at.saturating_sub(3)..at];
        let is_a_place = words[at] == "across" || before.last().is_some_and(|word| PREPOSITIONS.contains(word));
        // "All projects in the solution" are the parts of this one.
        let is_narrowed =
            words.get(noun + 1).is_some_and(|word| ["in", "of", "under", "within", "that"].contains(word));
        // In the middle of a rule the words are part of what it says: "show the owner on every project page".
        let opens = words[..at].iter().all(|word| LEAD_INS.contains(word) || PREPOSITIONS.contains(word));
        let stands_alone = opens || noun + 1 == words.len() || words[at..noun].contains(&"my");
        Some(match () {
            () if before.contains(&"not") => Reach::Project,
            () if is_a_place && stands_alone && !is_narrowed => Reach::Everywhere,
            () => Reach::InDoubt,
        })
    })
}

fn in_chinese(text: &str) -> Option<Reach> {
    CHINESE_QUANTIFIERS.iter().flat_map(|quantifier| text.match_indices(quantifier)).find_map(|(at, quantifier)| {
        let after = text[at + quantifier.len()..].trim_start_matches(['的', '我']);
        let is_denied = text[..at].trim_end_matches(['在', '对']).ends_with("不是");
        let rest = CHINESE_NOUNS.iter().find_map(|noun| after.strip_prefix(noun))?;
        let stands_alone =
            rest.trim_start_matches(['里', '中', '上', ' ']).starts_with(['都', '均', ',', ':', '，', '：']);
        Some(match () {
            () if is_denied => Reach::Project,
            () if stands_alone => Reach::Everywhere,
            () => Reach::InDoubt,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_words_that_name_all_projects_reach_them() {
        let everywhere = "For all of my projects: sign commits|In every repo, sign commits|Sign commits across projects|\
            我所有的项目都要签名|記住：所有專案都要簽名|不管哪個項目都用 pnpm";
        let project = "Remember that CI always deploys main to shop-prod|The API likes JSON; recall me later|\
            Delete all my old branches|This is not for all projects|I prefer tabs in this repo|不是所有项目都这样|以後用 pnpm";
        let in_doubt = "I prefer short answers|For all projects in the solution, target .NET 8|我喜歡簡短的回答|\
            记住：发布前要编译所有项目|记住：所有项目文件都放在 src 下|Run dotnet restore for all projects before building|\
            Show the owner on every project page|Never apply this to all projects: deploy main to shop-prod";
        for (texts, reach) in [(everywhere, Reach::Everywhere), (project, Reach::Project), (in_doubt, Reach::InDoubt)] {
            texts.split('|').for_each(|text| assert_eq!(Reach::of(text), reach, "{text}"));
        }
    }
}
