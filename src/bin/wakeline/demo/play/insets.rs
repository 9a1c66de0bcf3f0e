//! The insets: small live pictures through other cameras, along the bottom of the window.

use wakeline::hecs::Entity;

use crate::demo::flight::Flight;
use crate::eye::{self, Format};
use crate::failure::{Failure, Outcome};
use crate::screen::{Framing, Inset};

const MOST_INSETS: usize = 6;
/// An inset has about a fortieth of the pixels, so a few bubbles and their mist look like all.
const INSET_BUDGET: usize = 4000;

impl Flight {
    /// Shows or hides the insets. Their cameras are taken at even intervals from all that there
    /// are.
    pub fn toggle_insets(&mut self) -> Outcome {
        if !std::mem::take(&mut self.insets).is_empty() {
            return Ok(());
        }
        let eye = self.eye()?;
        let others: Vec<Entity> =
            self.stage.sim().cameras().filter(|&other| other != eye).collect();
        let count = others.len().min(MOST_INSETS);
        if count == 0 {
            return Err(Failure::running("this scene has no other camera"));
        }
        let chosen = (0..count).map(|index| others[index * others.len() / count]);
        self.insets = chosen.map(|camera| (camera, eye::name(&self.stage, camera))).collect();
        Ok(())
    }

    /// The insets for a frame of this format. Those of cameras that have gone are left out.
    pub fn inset_shots(&self, mut format: Format) -> Vec<Inset> {
        let gap = format.size.0 / 160;
        let width = (format.size.0 - gap) / MOST_INSETS as u32 - gap;
        format.size = (width.max(1), (width * 9 / 16).max(1));
        format.look.budget = Some(format.look.budget.unwrap_or(usize::MAX).min(INSET_BUDGET));
        let mut shots = Vec::new();
        for (camera, name) in &self.insets {
            if let Ok(Framing { mut shot, .. }) = eye::framing(self.stage.sim(), *camera, format) {
                shot.corner = (gap + shots.len() as u32 * (width + gap), gap);
                shots.push(Inset { shot, name: name.clone() });
            }
        }
        shots
    }
}
