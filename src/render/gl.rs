//! The raw GL calls that miniquad does not wrap, and all of the library's `unsafe`.
//!
//! Each call is sound while a GL context is current. A [`Driver`] is made only from miniquad's
//! OpenGL back end, and is used only by functions that borrow that context. Every function that is
//! called on wasm is one that miniquad's JavaScript loader provides.

#![allow(unsafe_code)]

use std::ops::Range;

use miniquad::{Backend, RenderingBackend, gl};

/// miniquad's loader for the browser has no `glDepthMask`.
pub const CAN_MASK_DEPTH: bool = !cfg!(target_arch = "wasm32");

#[derive(Clone, Copy)]
pub struct Driver {
    /// Whether the driver is OpenGL ES or WebGL.
    pub is_embedded: bool,
    /// WebGL 1 has no multisampling, and its loader no way to make a renderbuffer.
    pub has_renderbuffers: bool,
    /// The width of the largest point, in pixels.
    pub largest_point: f32,
}

pub struct DepthBuffer(gl::GLuint);

impl Driver {
    /// `None` for a back end that is not OpenGL.
    pub fn open(context: &dyn RenderingBackend) -> Option<Self> {
        let info = context.info();
        if info.backend != Backend::OpenGl {
            return None;
        }
        let version = info.gl_version_string;
        let mut driver = Self {
            is_embedded: version.starts_with("OpenGL ES") || version.starts_with("WebGL"),
            has_renderbuffers: info.features.resolve_attachments && !version.starts_with("WebGL 1"),
            largest_point: 1.0,
        };
        // OpenGL ES always lets a shader size its points, and calls this switch an error.
        if !driver.is_embedded {
            const PROGRAM_POINT_SIZE: gl::GLenum = 0x8642;
            unsafe { gl::glEnable(PROGRAM_POINT_SIZE) };
        }
        driver.largest_point = driver.ask_largest_point();
        Some(driver)
    }

    /// The viewport's bottom left corner, in pixels.
    pub fn viewport_corner(self) -> [i32; 2] {
        const VIEWPORT: gl::GLenum = 0x0ba2;
        let [x, y, ..] = self.integers(VIEWPORT);
        [x, y]
    }

    fn ask_largest_point(self) -> f32 {
        const ALIASED_POINT_SIZE_RANGE: gl::GLenum = 0x846d;
        const POINT_SIZE_RANGE: gl::GLenum = 0x0b12;
        // miniquad's loader cannot pass on a range. This is Apple's limit, the lowest in use.
        if cfg!(target_arch = "wasm32") {
            return 64.0;
        }
        // OpenGL ES knows only the first name, and a core profile only the second.
        let name = if self.is_embedded { ALIASED_POINT_SIZE_RANGE } else { POINT_SIZE_RANGE };
        self.integers(name)[1] as f32
    }

    pub fn largest_texture(self) -> u32 {
        self.integers(gl::GL_MAX_TEXTURE_SIZE)[0] as u32
    }

    pub fn most_samples(self) -> i32 {
        const MAX_SAMPLES: gl::GLenum = 0x8d57;
        if self.has_renderbuffers { self.integers(MAX_SAMPLES)[0] } else { 1 }
    }

    /// Reads a GL parameter that has up to four values.
    fn integers(self, name: gl::GLenum) -> [i32; 4] {
        let mut values = [0; 4];
        unsafe { gl::glGetIntegerv(name, values.as_mut_ptr()) };
        values
    }

    /// miniquad's own switch turns the depth test off too. See [`CAN_MASK_DEPTH`].
    pub fn write_depth(self, on: bool) {
        if CAN_MASK_DEPTH {
            unsafe { gl::glDepthMask(on.into()) };
        }
    }

    /// Draws vertices of the bound buffers as points. miniquad draws only through indices.
    pub fn draw_points(self, vertices: Range<usize>) {
        const POINTS: gl::GLenum = 0;
        unsafe { gl::glDrawArrays(POINTS, vertices.start as i32, vertices.len() as i32) };
    }

    /// Gives the pass in progress 24 bits of depth. miniquad offers 16, which is too coarse, and 32,
    /// which OpenGL ES refuses.
    pub fn attach_depth(self, (width, height): (u32, u32), samples: i32) -> DepthBuffer {
        const DEPTH_COMPONENT24: gl::GLenum = 0x81a6;
        let mut name = 0;
        let samples = if samples > 1 { samples } else { 0 };
        unsafe {
            gl::glGenRenderbuffers(1, &mut name);
            gl::glBindRenderbuffer(gl::GL_RENDERBUFFER, name);
            gl::glRenderbufferStorageMultisample(
                gl::GL_RENDERBUFFER,
                samples,
                DEPTH_COMPONENT24,
                width as i32,
                height as i32,
            );
            gl::glFramebufferRenderbuffer(
                gl::GL_FRAMEBUFFER,
                gl::GL_DEPTH_ATTACHMENT,
                gl::GL_RENDERBUFFER,
                name,
            );
        }
        DepthBuffer(name)
    }

    pub fn delete_depth(self, buffer: DepthBuffer) {
        unsafe { gl::glDeleteRenderbuffers(1, &buffer.0) };
    }

    /// Whether the pass in progress can be drawn into.
    pub fn is_pass_complete(self) -> bool {
        const FRAMEBUFFER_COMPLETE: gl::GLenum = 0x8cd5;
        unsafe { gl::glCheckFramebufferStatus(gl::GL_FRAMEBUFFER) == FRAMEBUFFER_COMPLETE }
    }
}
