//! The verbs: what each must carry, and whether it wakes.

use strum::{Display, EnumString, VariantNames};

pact_store::stored_as_text!(Verb);

/// What a message does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "UPPERCASE", ascii_case_insensitive)]
#[allow(missing_docs)]
pub enum Verb {
    Propose,
    Counter,
    Revise,
    #[strum(serialize = "ARTIFACT.PROPOSED")]
    ArtifactProposed,
    Verify,
    Accept,
    Block,
    Close,
    Correction,
    Request,
    Question,
    Handoff,
    Ack,
    Status,
    Chat,
}

/// A named field that a verb must carry.
pub(crate) struct Need {
    pub key: &'static str,
    pub meaning: &'static str,
    /// Whether the text after the envelope stands for the field.
    pub or_text: bool,
}

impl Verb {
    /// Whether the recipient is rung.
    pub fn wakes(self) -> bool {
        !matches!(self, Self::Handoff | Self::Ack | Self::Status | Self::Chat)
    }

    /// Whether the sender now waits for the recipient.
    pub(crate) fn wants_answer(self) -> bool {
        use Verb::*;
        matches!(self, Propose | Counter | Revise | ArtifactProposed | Block | Request | Question)
    }

    pub(crate) fn needs(self) -> Vec<Need> {
        let field = |key, meaning| Need { key, meaning, or_text: false };
        let text = |key, meaning| Need { key, meaning, or_text: true };
        match self {
            Self::Propose => {
                vec![text("idea", "the idea"), field("criteria", "what would make it acceptable")]
            }
            Self::Counter => vec![field("evidence", "what shows it; an objection without any is a QUESTION")],
            Self::Revise => vec![field("changed", "what changed since your last version")],
            Self::ArtifactProposed => {
                vec![field("sha", "the artifact's hash"), field("receipt", "its receipt")]
            }
            Self::Verify => vec![
                field("result", "PASS, FAIL or NOT-REPRODUCED"),
                field("how", "how it was checked"),
                field("on", "what it was checked on"),
            ],
            Self::Accept => vec![text("accepted", "what is accepted")],
            Self::Block => vec![field("gates", "the gates to meet")],
            Self::Close => vec![text("outcome", "the outcome in one line")],
            Self::Correction => {
                vec![text("replacement", "what replaces it"), field("withdraws", "the id of your message")]
            }
            Self::Request | Self::Question => {
                vec![text("question", "the exact question"), field("answer_form", "the form of the answer")]
            }
            Self::Handoff | Self::Ack | Self::Status | Self::Chat => Vec::new(),
        }
    }
}
