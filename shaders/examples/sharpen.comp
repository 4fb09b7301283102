#version 450
// An unsharp mask. Each bilinear sample between four texels is their mean, so four of them are a 3x3 blur.
// For a picture, give source=@photo.png and --save target=sharp.png.
//
//   $ hybctl run sharpen.comp amount=1 source=[[0,0,1,1]] target=like:source --print target
//   target =
//   [[0, -0.25, 1.25, 1]]

layout(local_size_x = 32, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1) uniform writeonly image2D target;
layout(push_constant) uniform Settings { float amount; };

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  vec2 texel = 1.0 / vec2(textureSize(source, 0));
  vec4 blurred = vec4(0);
  for (int corner = 0; corner < 4; ++corner)
    blurred += 0.25 * textureLod(source, vec2(pixel + ivec2(corner % 2, corner / 2)) * texel, 0);
  vec4 centre = texelFetch(source, pixel, 0);
  imageStore(target, pixel, vec4(mix(centre.rgb, blurred.rgb, -amount), centre.a));
}
