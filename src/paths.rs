//! Numbers for the paths of fields, such as `torpedoes.store.velocity`.

pub(crate) struct Paths<'a> {
    nodes: Vec<Node<'a>>,
    /// The field that a walk is in.
    pub at: usize,
}

#[derive(Default)]
struct Node<'a> {
    name: &'a str,
    parent: usize,
    children: Vec<usize>,
}

impl Default for Paths<'_> {
    fn default() -> Self {
        Self { nodes: vec![Node::default()], at: 0 }
    }
}

impl<'a> Paths<'a> {
    pub fn enter(&mut self, name: &'a str) {
        let parent = self.at;
        let known =
            self.nodes[parent].children.iter().find(|&&child| self.nodes[child].name == name);
        self.at = known.copied().unwrap_or(self.nodes.len());
        if known.is_none() {
            self.nodes.push(Node { name, parent, children: Vec::new() });
            self.nodes[parent].children.push(self.at);
        }
    }

    #[cfg(feature = "save")]
    pub fn name_of_child(&self, name: &str) -> Option<&'a str> {
        self.nodes[self.at]
            .children
            .iter()
            .map(|&child| self.nodes[child].name)
            .find(|&known| known == name)
    }

    pub fn leave(&mut self) {
        self.at = self.nodes[self.at].parent;
    }

    /// The names that lead to a field, outermost first.
    pub fn names(&self, node: usize) -> Vec<&'a str> {
        let upward = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        let mut names: Vec<&str> =
            upward.take_while(|&node| node != 0).map(|node| self.nodes[node].name).collect();
        names.reverse();
        names
    }
}
